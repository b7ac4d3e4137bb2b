#!/usr/bin/env bash
# Trains the attention LSTM of He Ruizhi's tutorial. The paper preset is the tutorial's set-up;
# the small preset keeps its sizes and adds BPE, a rate schedule and regularisation.

# shellcheck source=recipes/_common.sh
source "$(dirname "$0")/_common.sh"

if [[ $preset == paper ]]; then
  prepare "$out/data" --lowercase --bpe none --max-length 11
  fixed_schedule --max-epoch 20
  flags=(--lr 0.001 --batch-size 64)
  beam=1
else
  prepare "$out/data"
  schedule "$out/data" 20
  flags=(--lr 0.008 --adam-betas "(0.9, 0.98)" --clip-norm 1)
  flags+=(--dropout 0.25 --label-smoothing 0.1 --weight-decay 0.2)
fi
system "attention LSTM" "$out/data" "$out" --arch attention_lstm "${flags[@]}" "${schedule[@]}"
finish
