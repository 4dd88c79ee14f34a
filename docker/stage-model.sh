#!/bin/sh
# Copies the model folder $1 to models/submission, which the Dockerfile makes the image's default.
# With no argument, removes that copy.
set -eu

model=${1:-}
staged=models/submission
# git tracks this copy of the manifest, so that a build without the model fails.
record=$staged.json

if [ -n "$model" ]; then
  [ -f "$model/manifest.json" ] || { echo "error: $model: not a finished model" >&2; exit 2; }
  if [ "$model" -ef "$staged" ]; then
    cp "$staged/manifest.json" "$record"
    exit 0
  fi
fi
if [ -e "$staged" ] && [ ! -f "$staged/.staged" ]; then
  echo "error: $staged was not staged by make; move it, or build with MODEL=$staged" >&2
  exit 2
fi
rm -rf "$staged"
if [ -z "$model" ]; then
  [ ! -e "$record" ] || echo "removed the staged model; the image will run the shipped models"
  rm -f "$record"
  exit 0
fi

mkdir "$staged"
touch "$staged/.staged"
cp -RL "$model"/* "$staged"
cp "$staged/manifest.json" "$record"
chmod -R a+rX "$staged"
echo "staged $model as the image's default model"
