#!/bin/sh
# Copies the model folder $1 to models/submission, which the Dockerfile makes the image's default.
# With no argument, removes that copy.
set -eu

model=${1:-}
staged=models/submission

if [ -n "$model" ]; then
  [ -f "$model/manifest.json" ] || { echo "error: $model: not a finished model" >&2; exit 2; }
  [ ! "$model" -ef "$staged" ] || exit 0
fi
if [ -e "$staged" ] && [ ! -f "$staged/.staged" ]; then
  echo "error: $staged was not staged by make; move it, or build with MODEL=$staged" >&2
  exit 2
fi
rm -rf "$staged"
[ -n "$model" ] || exit 0

mkdir "$staged"
touch "$staged/.staged"
cp -RL "$model"/* "$staged"
chmod -R a+rX "$staged"
echo "staged $model as the image's default model"
