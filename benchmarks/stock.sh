#!/usr/bin/env bash
# Trains stock fairseq's Transformer, at a size and rate that suit one core, into OUT/checkpoints.
#
# usage: stock.sh DATA OUT FLAG...

set -euo pipefail
fairseq-train "$1" --arch transformer --share-decoder-input-output-embed \
  --{en,de}coder-{layers=3,embed-dim=128,ffn-embed-dim=512,attention-heads=4,normalize-before} \
  --criterion label_smoothed_cross_entropy --label-smoothing 0.1 --dropout 0.1 \
  --optimizer adam --adam-betas "(0.9, 0.98)" --lr 0.003 --lr-scheduler inverse_sqrt \
  --warmup-updates 200 --max-tokens 1024 --no-epoch-checkpoints --save-dir "$2/checkpoints" \
  --log-format json "${@:3}" >>"$2/train.log" 2>&1
