#!/usr/bin/env bash
# Trains estimators of translation quality, and keeps the best: the four systems of Sun Xiao
# et al., and a cross-encoder.
#
# Here P means P.src, P.mt, and P.hter or P.pe or both. `--parallel P...` adds parallel text, for
# the GRUs and the features. With `--translator MODEL`, P is parallel text that the model has not
# seen, and its translations are labelled. Only the GRU pair takes --epochs, --updates and -- FLAG.
#   --systems svr|mean|gru|gru+features|fine-tuned|cross-encoder...
#                       (default: all but fine-tuned, which trains the GRUs of gru+features further)
#   --encoder NAME      the cross-encoder's start: a hub name or a folder

source "$(dirname "$0")/_common.sh"
read_options qe_features.sh
given --systems || systems=(svr mean gru gru+features cross-encoder)
[[ ${systems[*]} =~ mean|gru|fine-tuned ]] && needs_grus=yes || needs_grus=""
[[ $needs_grus || -z $epochs$updates${user_flags[*]} ]] ||
  fail "--epochs, --updates and -- FLAG are for the GRU pair, which these systems don't use"
((${#seeds[@]} == 1)) || fail "this recipe takes one seed"

if [[ $preset == paper ]]; then
  merges=74000
  gru=(--lr 0.0003 --batch-size 64 --patience 3)
  regressor=(--lr 0.00005 --batch-size 64 --max-epoch 100 --patience 10)
  fine_tuning=()
else
  merges=4000
  gru=(--embed-dim 128 --hidden-size 256 --lr 0.004 --adam-betas "(0.9, 0.98)" --clip-norm 1)
  regressor=(
    --lr 0.001 --batch-size 64 --dropout 0.3 --weight-decay 0.2
    --max-epoch 50 --force-anneal 20 --lr-shrink 0.9
  )
  fine_tuning=(--max-epoch 5 --force-anneal 3 --lr-shrink 0.5)
fi

# 1. Label the translations, and compute their features.
data=$out/data
stage "$preprocess/qe_features.sh" --merges "$merges" --overridden-by "${corpus_options[@]}" \
  --out "$data"

# 2. Train two GRUs to translate into each other's language.
if [[ $needs_grus ]]; then
  if [[ $preset == paper ]]; then fixed_schedule --max-epoch 30; else schedule "$data" 10; fi
  stage fairseq-train "$data" --user-dir fairseq_ext --task dual_translation --arch gru_pair \
    --criterion fused_cross_entropy --optimizer fused_adam "${gru[@]}" "${schedule[@]}" \
    --seed "${seeds[0]}" --save-dir "$out/gru_pair/checkpoints" "${logging[@]}" "${user_flags[@]}"
fi

# regress FLAG...: trains a regressor on the GRUs' vectors in $dir, and exports it.
regress() {
  stage fairseq-train "$data" --user-dir fairseq_ext --task quality_estimation \
    --arch qe_regressor --gru-path "$out/gru_pair/checkpoints/checkpoint_best.pt" \
    --criterion squared_error --optimizer fused_adam "${regressor[@]}" "$@" \
    --seed "${seeds[0]}" --save-dir "$dir/checkpoints" "${logging[@]}"
  stage fairseq-ext export "$dir/checkpoints/checkpoint_best.pt" --data "$data" --out "$dir/model"
}

# 3. Train each estimator.
for name in "${systems[@]}"; do
  dir=$out/$name
  case $name in
    svr) stage fairseq-ext qe train "$data" --system svr --seed "${seeds[0]}" --out "$dir/model" ;;
    mean) regress --mean-vectors ;;
    gru) regress ;;
    gru+features) regress --with-features ;;
    fine-tuned) regress --with-features --fine-tune "${fine_tuning[@]}" ;;
    cross-encoder)
      stage fairseq-ext qe train "$data" --system cross-encoder ${encoder:+--encoder "$encoder"} \
        --seed "${seeds[0]}" --out "$dir/model" ;;
  esac
  add_result estimator "$name" "$data" "$dir"
done

# 4. Keep the best, and score them all.
finish
