#!/usr/bin/env bash
# Trains the attention LSTM of He Ruizhi's tutorial. The paper preset is the tutorial's set-up;
# the small preset keeps its sizes and adds BPE, a rate schedule and regularisation.

source "$(dirname "$0")/_common.sh"
read_options corpus.sh

# 1. Prepare the corpus, and choose the settings.
data=$out/data
if [[ $preset == paper ]]; then
  prepare "$data" --lowercase --bpe none --max-length 11
  fixed_schedule --max-epoch 20
  settings=(--lr 0.001 --batch-size 64) beam=1
else
  prepare "$data"
  schedule "$data" 20
  settings=(
    --lr 0.008 --adam-betas "(0.9, 0.98)" --clip-norm 1
    --dropout 0.25 --label-smoothing 0.1 --weight-decay 0.2
  ) beam=4
fi

# 2. Train with each seed, and search the test set with the best checkpoint.
for seed in "${seeds[@]}"; do
  seed_folder "$out" "$seed"
  stage fairseq-train "$data" --user-dir fairseq_ext --task lowres_translation \
    --arch attention_lstm --criterion fused_cross_entropy --optimizer fused_adam \
    "${settings[@]}" "${schedule[@]}" \
    --seed "$seed" --save-dir "$dir/checkpoints" "${logging[@]}" "${user_flags[@]}"
  stage fairseq-generate "$data" --user-dir fairseq_ext --task lowres_translation \
    --path "$dir/checkpoints/checkpoint_best.pt" --results-path "$dir" \
    --max-tokens 2000 --beam $beam --lenpen 1
  add_result neural "attention LSTM" "$data" "$dir"
done

# 3. Export the model, and score it as `translate` runs it.
finish --beam $beam
