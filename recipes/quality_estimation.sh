#!/usr/bin/env bash
# Trains estimators of translation quality, and keeps the best: the four systems of Sun Xiao
# et al., and a cross-encoder.
#
# Here P means P.src, P.mt, and P.hter or P.pe or both. Only the GRU pair takes
# --epochs, --updates and -- FLAG, and other options go to `fairseq-ext qe prepare`.
#   --parallel P...     more parallel text, for the GRUs and the features
#   --systems NAME...   of svr, mean, gru, gru+features and cross-encoder (default: all five),
#                       or fine-tuned: gru+features with its GRUs trained further
#   --encoder NAME      the cross-encoder's start: a hub name or a folder

own="systems encoder"
# shellcheck source=recipes/_common.sh
source "$(dirname "$0")/_common.sh"
declare -a systems encoder

all=(svr mean gru gru+features cross-encoder)
((${#systems[@]})) || systems=("${all[@]}")
for name in "${systems[@]}"; do
  [[ " ${all[*]} fine-tuned " == *" $name "* ]] || fail "there is no system $name; see --help"
done
[[ ${systems[*]} =~ mean|gru|fine-tuned ]] && needs_grus=yes || needs_grus=""
[[ $needs_grus || -z $epochs$updates${user_flags[*]-} ]] ||
  fail "--epochs, --updates and -- FLAG are for the GRU pair, which these systems don't use"
((${#seeds[@]} == 1)) || fail "this recipe takes one seed"

if [[ $preset == paper ]]; then
  merges=74000
  gru=(--lr 0.0003 --batch-size 64 --patience 3)
  regressor=(--lr 0.00005 --batch-size 64 --max-epoch 100 --patience 10) fine_tuning=()
else
  merges=4000
  gru=(--embed-dim 128 --hidden-size 256 --lr 0.004 --adam-betas "(0.9, 0.98)" --clip-norm 1)
  regressor=(--lr 0.001 --batch-size 64 --dropout 0.3 --weight-decay 0.2)
  regressor+=(--max-epoch 50 --force-anneal 20 --lr-shrink 0.9)
  fine_tuning=(--max-epoch 5 --force-anneal 3 --lr-shrink 0.5)
fi
data=$out/data
stage "Preparing $data" "$data" "${corpus_options[@]}" -- \
  bash "$scripts/preprocess/qe_features.sh" --merges "$merges" "${corpus_options[@]}" --out "$data"

grus=$out/gru_pair/checkpoints/checkpoint_best.pt
if [[ $needs_grus ]]; then
  if [[ $preset == paper ]]; then fixed_schedule --max-epoch 30; else schedule "$data" 10; fi
  task=dual_translation
  train "$data" "$out/gru_pair" "${seeds[0]}" --arch gru_pair "${gru[@]}" "${schedule[@]}"
fi

# regress FLAG...: trains a qe_regressor in $dir, and exports it.
task=quality_estimation user_flags=()
regress() {
  train "$data" "$dir" "${seeds[0]}" --arch qe_regressor --criterion squared_error \
    --gru-path "$grus" "${regressor[@]}" "$@"
  export_model "$dir/checkpoints/checkpoint_best.pt" "$data" "$dir/model"
}

table=() predictions=()
for name in "${systems[@]}"; do
  dir=$out/$name
  case $name in
    svr | cross-encoder)
      options=(--seed "${seeds[0]}")
      [[ $name == svr ]] || options+=(${encoder[@]+--encoder "${encoder[@]}"})
      stage "Training $dir/model" "$dir/model" "$data" "${options[@]}" -- \
        fairseq-ext qe train "$data" --system "$name" "${options[@]}" --out "$dir/model" ;;
    mean) regress --mean-vectors ;;
    gru) regress ;;
    gru+features) regress --with-features ;;
    fine-tuned) regress --with-features --fine-tune ${fine_tuning[@]+"${fine_tuning[@]}"} ;;
  esac
  stage "Scoring held-out translations" "$dir/predictions.json" "$data" "$dir/model" -- \
    fairseq-ext step estimate "$dir/model" --data "$data" --out "$dir/predictions.json"
  table+=(--run "$name" "$dir/predictions.json") predictions+=("$dir/predictions.json")
done

best=${systems[$(fairseq-ext step best "${predictions[@]}")]}
stage "Keeping $out/model ($best)" "$out/model" "$out/$best/model" -- \
  fairseq-ext step copy-estimator "$out/$best/model" --out "$out/model"
stage "Scoring" "$out/results.md" "${predictions[@]}" -- \
  fairseq-ext step estimates "${table[@]}" --title "$title" --out "$out/results.md"
echo && cat "$out/results.md"
printf '\nTo score: fairseq-ext qe predict %q --src FILE --mt FILE\n' "$out/model"
