#!/usr/bin/env bash
# Our default model against a standard Transformer on CTranslate2, on lower-cased Multi30k.
# Trains both, unless OUT has them already.
#
# usage: multi30k.sh FOLDER OUT    (FOLDER holds train, valid and test, each .en and .de)

set -euo pipefail
export OMP_NUM_THREADS=1
corpus=(-s en -t de --lowercase --train "$1/train" --valid "$1/valid" --test "$1/test")

fairseq-ext recipe train "${corpus[@]}" --out "$2/standard" --merges 8000 --epochs 3 -- \
  --encoder-layers 3 --decoder-layers 3 --encoder-embed-dim 256 --encoder-ffn-embed-dim 1024 \
  --lr 0.006
fairseq-ext recipe train "${corpus[@]}" --out "$2/default" --epochs 7
python "$(dirname "$0")/engines.py" "$2/default/model" "$2"/default/data/test.{en,de} \
  --standard "$2/standard/model"
