#!/usr/bin/env bash
# Does speed cost quality? Trains one model with stock fairseq or with the plugin, for the same
# number of updates on the same batches, and translates the test set with the last checkpoint.
#
# usage: quality.sh DATA OUT stock|ours SEED

set -euo pipefail
data=$1 out=$2/$3-$4 seed=$4

transformer=(
  --encoder-layers 3 --decoder-layers 3 --encoder-embed-dim 256 --encoder-ffn-embed-dim 1024
  --encoder-attention-heads 4 --decoder-attention-heads 4 --encoder-normalize-before
  --decoder-normalize-before --share-decoder-input-output-embed
)
case $3 in
  stock) path=(--arch transformer --criterion label_smoothed_cross_entropy --optimizer adam) ;;
  ours)
    path=(--user-dir fairseq_ext --task lowres_translation --arch lowres_transformer
      --criterion fused_cross_entropy --optimizer fused_adam) ;;
esac

mkdir -p "$out"
fairseq-train "$data" "${path[@]}" "${transformer[@]}" --seed "$seed" --save-dir "$out" \
  --dropout 0.1 --label-smoothing 0.1 --adam-betas "(0.9, 0.98)" --max-tokens 1024 --lr 0.002 \
  --lr-scheduler polynomial_decay --warmup-updates 200 --total-num-update 1600 --max-update 1600 \
  --disable-validation --no-epoch-checkpoints >>"$out/train.log" 2>&1
fairseq-generate "$data" --user-dir fairseq_ext --task lowres_translation --beam 4 \
  --max-tokens 2000 --path "$out/checkpoint_last.pt" --results-path "$out" 2>>"$out/train.log"
grep '^D-' "$out/generate-test.txt" | sort -t- -k2,2n | cut -f3 >"$out/test.hyp"
echo "wrote $out/test.hyp"
