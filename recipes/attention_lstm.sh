#!/usr/bin/env bash
# Trains the attention LSTM of He Ruizhi's tutorial. The paper preset is the tutorial's set-up;
# the small preset keeps its sizes and adds BPE, dropout, label smoothing and a rate schedule.

# shellcheck source=recipes/_common.sh
source "$(dirname "$0")/_common.sh"

if [[ $preset == paper ]]; then
  prepare "$out/data" --lowercase --granularity word char --max-length 11
  fixed_schedule --max-epoch 20
  flags=(--lr 0.001 --batch-size 64)
  search=(--beam 1)
else
  prepare "$out/data"
  schedule "$out/data" 20
  flags=(--lr 0.006 --dropout 0.2 --label-smoothing 0.1 --clip-norm 1)
fi
system "attention LSTM" "$out/data" "$out" --arch attention_lstm "${flags[@]}" "${schedule[@]}"
finish
