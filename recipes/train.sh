#!/usr/bin/env bash
# Trains a translator for any language pair: a small Transformer whose shape, regularisation and
# length of training are chosen from the corpus. The paper preset is Transformer base.
#
#   --minutes N       how long the recipe may take, instead of --epochs or --updates
#   --mono FILE...    text in the target language, to back-translate and train on too
#   --from MODEL      fine-tune a model from this recipe, keeping its vocabulary

own="minutes mono from"
# shellcheck source=recipes/_common.sh
source "$(dirname "$0")/_common.sh"
declare -a minutes mono from

[[ ${minutes[*]-1} =~ ^[0-9]*\.?[0-9]+$ && ${minutes[*]-1} == *[1-9]* ]] ||
  fail "--minutes takes one number above 0"
[[ -z ${minutes[*]-} || -z $epochs$updates ]] ||
  fail "give only one of --minutes, --epochs and --updates"
[[ $preset == small || -z ${minutes[*]-}${from[*]-} ]] ||
  fail "--minutes and --from need the small preset"
((${#from[@]} < 2)) || fail "--from takes one model"
[[ ! -f ${from[0]-}/text.json || -f ${from[0]}/model.bin ]] ||
  fail "--from takes a Transformer from this recipe"
[[ ! ${from[0]-} -ef $out/model ]] || fail "--from would be overwritten; choose another --out"

length=(${epochs:+--epochs "$epochs"} ${updates:+--updates "$updates"})
((${#minutes[@]} == 0)) ||
  length=(--minutes "${minutes[0]}" --flags ${user_flags[@]+"${user_flags[@]}"})

# plan DATA DIR OPTION...: sets $flags for fairseq-train, and keeps them in DIR/flags.txt.
plan() {
  if [[ $preset == paper ]]; then
    fixed_schedule --max-update 100000
    flags=("${base_transformer[@]}" --max-tokens 4096 --patience 10 "${schedule[@]}")
    return
  fi
  stage "Planning $2/flags.txt" "$2/flags.txt" "$1" ${from[@]+"${from[@]}"} -- \
    fairseq-ext step plan "$1" --out "$2/flags.txt" "${@:3}" ${length[@]+"${length[@]}"}
  flags=()
  while IFS= read -r flag; do flags+=("$flag"); done <"$2/flags.txt"
}

# back_translate DIR: trains the opposite direction there, and writes DIR/pairs.jsonl.
back_translate() {
  local real=$1/parallel
  prepare "$real" "${text[@]}"
  stage "Reading ${mono[*]}" "$1/mono.txt" "$real" "${mono[@]}" -- \
    fairseq-ext step sentences "${mono[@]}" --data "$real" --encoding "$encoding" --out "$1/mono.txt"
  stage "Preparing $1/data" "$1/data" "$real" -- \
    bash "$scripts/preprocess/corpus.sh" -s "$target_lang" -t "$source_lang" --copy \
    --max-length 1000 --max-ratio inf \
    --train "$real/train" --valid "$real/valid" --test "$real/test" --out "$1/data"
  plan "$1/data" "$1" --share 0.3
  train "$1/data" "$1" "${seeds[0]}" "${flags[@]}"
  export_model "$1/checkpoints/checkpoint_best.pt" "$1/data" "$1/model"
  stage "Back-translating" "$1/pairs.jsonl" "$1/model" "$1/mono.txt" -- \
    fairseq-ext step back-translate "$1/model" "$1/mono.txt" --data "$real" --out "$1/pairs.jsonl"
}

text=(--copy) planning=() lenpen=1.5
((${#seeds[@]} == 1)) || ((${#minutes[@]} == 0)) || planning=(--runs "${#seeds[@]}")
if ((${#from[@]})); then
  text=(--from "${from[0]}") planning+=(--from "${from[0]}")
fi
if ((${#mono[@]})); then
  back_translate "$out/reverse"
  text+=(--synthetic "$out/reverse/pairs.jsonl") planning+=(--share 0.7)
fi
prepare "$out/data" "${text[@]}"
plan "$out/data" "$out" ${planning[@]+"${planning[@]}"}
((${#from[@]} == 0)) || flags+=(--finetune-from-model "${from[0]}/model.pt")
system Transformer "$out/data" "$out" "${flags[@]}"
finish
