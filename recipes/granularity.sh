#!/usr/bin/env bash
# Compares words, words + BPE and characters + BPE under a 4-layer LSTM and a Transformer,
# after Gao Fen et al. All six systems are scored on the same text with the same tokeniser.

source "$(dirname "$0")/_common.sh"
read_options corpus.sh
sets_itself --granularity

lstm=(--arch lstm --encoder-layers 4 --decoder-layers 4)
transformer=(--arch lowres_transformer --share-decoder-input-output-embed)
if [[ $preset == paper ]]; then
  segmenters=(jieba pythainlp) width=500 lenpen=0.6
  lstm+=(--optimizer fused_adam --lr 0.001 --clip-norm 1 --batch-size 64 --dropout 0.3)
  transformer+=(
    --encoder-layers 6 --decoder-layers 6 --encoder-embed-dim 512 --encoder-ffn-embed-dim 2048
    --encoder-attention-heads 8 --decoder-attention-heads 8 --label-smoothing 0.1
    --optimizer fused_adam --adam-betas "(0.9, 0.98)"
    --lr 0.0007 --lr-scheduler inverse_sqrt --warmup-updates 4000 --max-tokens 6250
  )
else
  segmenters=(rjieba nlpo3) width=128 lenpen=1.5
  # With no residual connections or norms, it needs a higher rate and larger weights.
  lstm+=(--share-decoder-input-output-embed "${small_training[@]}" --lr 0.015 --weight-decay 0.03)
  transformer+=("${small_transformer[@]}" "${small_training[@]}")
fi
lstm+=(
  --encoder-embed-dim "$width" --encoder-hidden-size "$width"
  --decoder-embed-dim "$width" --decoder-hidden-size "$width" --decoder-out-embed-dim "$width"
)

# system NAME DIR FLAG...: trains on $data with each seed, and searches the test set.
system() {
  for seed in "${seeds[@]}"; do
    seed_folder "$2" "$seed"
    stage fairseq-train "$data" --user-dir fairseq_ext --task lowres_translation \
      --criterion fused_cross_entropy "${@:3}" "${schedule[@]}" \
      --seed "$seed" --save-dir "$dir/checkpoints" "${logging[@]}" "${user_flags[@]}"
    stage fairseq-generate "$data" --user-dir fairseq_ext --task lowres_translation \
      --path "$dir/checkpoints/checkpoint_best.pt" --results-path "$dir" \
      --max-tokens 2000 --beam 4 --lenpen "$lenpen"
    add_result neural "$1" "$data" "$dir"
  done
}

# 1. Prepare the corpus three ways. A limit in tokens would leave each with different pairs.
for granularity in word word+bpe char+bpe; do
  prepare "$out/$granularity/data" --granularity "$granularity" --segmenter "${segmenters[@]}" \
    --max-length 1000000
done
ask same_test_sets "$out"/{word,word+bpe,char+bpe}/data

# 2. Train both models on each.
for granularity in word word+bpe char+bpe; do
  data=$out/$granularity/data
  if [[ $preset == paper ]]; then fixed_schedule --max-update 100000; else schedule "$data" 12; fi
  system "LSTM, $granularity" "$out/$granularity/lstm" "${lstm[@]}"
  system "Transformer, $granularity" "$out/$granularity/transformer" "${transformer[@]}"
done

# 3. Export the best, and score all six as `translate` runs them.
finish --lenpen "$lenpen" --own-tokens
