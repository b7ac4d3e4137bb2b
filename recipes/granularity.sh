#!/usr/bin/env bash
# Compares words, words + BPE and characters + BPE under a 4-layer LSTM and a Transformer,
# after Gao Fen et al. All six systems are scored on the same text with the same tokeniser.

# shellcheck source=recipes/_common.sh
source "$(dirname "$0")/_common.sh"

lstm=(--arch lstm --encoder-layers 4 --decoder-layers 4 --clip-norm 1)
if [[ $preset == paper ]]; then
  segmenters=(jieba pythainlp) width=500 lenpen=0.6
  lstm+=(--lr 0.001 --batch-size 64 --dropout 0.3)
  transformer=("${base_transformer[@]}" --max-tokens 6250)
else
  segmenters=(rjieba nlpo3) width=128
  lstm+=(--lr 0.006 --adam-betas "(0.9, 0.98)" --label-smoothing 0.1 --dropout 0.1)
  transformer=("${narrow_transformer[@]}")
fi
for size in {en,de}coder-{embed-dim,hidden-size} decoder-out-embed-dim; do
  lstm+=("--$size" "$width")
done

for granularity in word word+bpe char+bpe; do
  # A limit in tokens would leave each granularity with different pairs.
  prepare "$out/$granularity/data" --granularity "$granularity" --segmenter "${segmenters[@]}" \
    --max-length 1000000
done
fairseq-ext step same-test "$out"/{word,word+bpe,char+bpe}/data

for granularity in word word+bpe char+bpe; do
  data=$out/$granularity/data
  if [[ $preset == paper ]]; then fixed_schedule --max-update 100000; else schedule "$data" 40; fi
  system "LSTM, $granularity" "$data" "$out/$granularity/lstm" "${lstm[@]}" "${schedule[@]}"
  system "Transformer, $granularity" "$data" "$out/$granularity/transformer" \
    "${transformer[@]}" "${schedule[@]}"
done
finish --own-tokens
