#!/usr/bin/env bash
# Builds and tunes a plain phrase-based system as Moses would, on the pieces of a data folder, for
# the hybrid to be compared with. The model is OUT/model.
#
# usage: phrase_baseline.sh DATA OUT [MONO...]

set -euo pipefail
data=$1 out=$2 tokens=$2/tokens
pairs=(--src "$tokens/train.src" --tgt "$tokens/train.tgt")
smt() { fairseq-ext smt "$@"; }

smt tokens --data "$data" --mono "${@:3}" --out "$tokens"
smt align "${pairs[@]}" --thorough --out "$out/links"
smt tables "${pairs[@]}" --align "$out/links" --out "$out/tables"
smt lm "$tokens/train.tgt" "$tokens/mono.tgt" --order 6 --out "$out/lm.arpa"
smt config --tables "$out/tables" --lm "$out/lm.arpa" --reordering wbe-msd --stack 20 \
  --out "$out/moses.ini"
smt tune --config "$out/moses.ini" --src "$tokens/valid.src" --tgt "$tokens/valid.tgt" --rounds 6 \
  --out "$out/tuning"
smt export --config "$out/tuning/moses.ini" --data "$data" --out "$out/model"
