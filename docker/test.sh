#!/bin/sh
# Runs the image on the sample dataset in each of TIRA's ways, within its smallest class.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
sample=$PWD/tests/sample

run() {
  echo "== $1"
  output=$work/$1
  shift
  # Made here, so that this user can remove what root writes.
  mkdir -p "$output/en"
  chmod -R a+rwX "$output"
  echo kept >"$output/tira.log"
  $DOCKER run --rm --network none --cpus 1 --memory 10g --read-only \
    --volume "$sample:/input:ro" --volume "$output:/output" \
    --env inputDataset=/input --env outputDir=/output "$@"
  diff -r "$work/arguments" "$output"
}

run arguments "$IMAGE" -i /input -o /output
run command --entrypoint sh "$IMAGE" -c 'irostereo predict -i $inputDataset -o $outputDir'
run variables "$IMAGE"
run other-user --user 4321:4321 "$IMAGE"

echo "== answers"
[ "$(cat "$work/arguments/tira.log")" = kept ]
$DOCKER run --rm --interactive --network none --volume "$sample:/input:ro" \
  --volume "$work/arguments:/output:ro" --entrypoint python "$IMAGE" - <<'PYTHON'
import json
import subprocess

from irostereo.saved.locate import named_model

result = json.loads(subprocess.check_output("irostereo evaluate -p /output -t /input --json".split()))
english = result["languages"]["en"]
assert not english["missing"] and not english["unknown"], english
# Your own model may have other labels than the sample's.
assert result["accuracy"] >= 6 / 8 or named_model(None), result
print(f"all {english['authors']} authors were answered, alike in every way")
PYTHON
