#!/usr/bin/env bash
# Trains a translator for any language pair: a small Transformer, with the batch size and
# the length of training chosen from the corpus. The paper preset is Transformer base.

# shellcheck source=recipes/_common.sh
source "$(dirname "$0")/_common.sh"

prepare "$out/data"
if [[ $preset == paper ]]; then
  fixed_schedule --max-update 100000
  flags=("${base_transformer[@]}" --max-tokens 4096 --patience 10)
else
  schedule "$out/data" 30
  flags=("${small_transformer[@]}")
fi
system Transformer "$out/data" "$out" "${flags[@]}" "${schedule[@]}"
finish
