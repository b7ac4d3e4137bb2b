#!/usr/bin/env bash
# Translates one test set with each model as its users would, and compares them with the first.
#
# usage: test_sets.sh SOURCE REFERENCE LANGUAGE MODEL...

set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
outputs=()
for model in "${@:4}"; do
  outputs+=("$scratch/${model//\//-}")
  fairseq-ext translate "$model" <"$1" >"${outputs[-1]}"
done
fairseq-ext score --lang "$3" --ref "$2" --no-ter "${outputs[@]}"
