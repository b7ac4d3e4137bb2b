#!/usr/bin/env bash
# Compares a plain Transformer with parent-scaled attention, with its dependency-distance
# penalty (Zhang Hongtao et al.) in both orders of weights, and with random trees.
#
# Say where the trees come from:
#   --treebank FILE...    CoNLL-U to train a parser on, in the source language or in English
#   --parser DIR          a parser from `fairseq-ext parser train`
#   --stanza [DIR]        Stanza's published pipeline, or a local one
#   --conllu FILE...      your own trees for the corpus; a parser for new text learns from them
# --encoder NAME and --map TEXT go to `fairseq-ext parser train`. For the paper's other tables:
#   --sweep layers|lambdas|sizes

own="treebank parser stanza conllu encoder map sweep"
# shellcheck source=recipes/_common.sh
source "$(dirname "$0")/_common.sh"
declare -a treebank parser stanza conllu encoder map sweep

[[ $given != *" sweep "* || ${sweep[*]-} =~ ^(layers|lambdas|sizes)$ ]] ||
  fail "--sweep is layers, lambdas or sizes"
[[ ! $given =~ (treebank|parser|stanza).*(treebank|parser|stanza) ]] ||
  fail "give only one of --treebank, --parser and --stanza"
[[ ${sweep[*]-} != sizes || ${corpus_options[*]} != *--percent* ]] ||
  fail "--sweep sizes sets --percent itself"
trees=(${conllu[@]+--conllu "${conllu[@]}"})
if [[ $given == *" stanza "* ]]; then
  trees+=(--stanza ${stanza[@]+"${stanza[@]}"})
elif ((${#parser[@]})); then
  trees+=(--parser "${parser[@]}")
else
  ((${#treebank[@]} + ${#conllu[@]})) || fail "give --treebank, --parser, --stanza or --conllu"
  ((${#treebank[@]})) || treebank=("${conllu[@]}")
  options=("${treebank[@]}" ${encoder[@]+--encoder "${encoder[@]}"} ${map[@]+--map "${map[@]}"})
  options+=(--encoding "$encoding")
  stage "Training $out/parser" "$out/parser" "${options[@]}" -- \
    bash "$scripts/preprocess/trees.sh" "${options[@]}" --lang "$source_lang" --out "$out/parser"
  trees+=(--parser "$out/parser")
fi

task=dependency_translation
if [[ $preset == paper ]]; then
  text=(--granularity word+bpe --segmenter jieba pythainlp) layers=6
  flags=("${base_transformer[@]}" --dropout 0.3 --max-tokens 4096 --patience 10)
else
  text=(--segmenter rjieba nlpo3) layers=3
  flags=("${narrow_transformer[@]}")
fi

# The plain Transformer would refuse the user's flags for the trees.
set -- ${user_flags[@]+"${user_flags[@]}"}
user_flags=() tree_flags=()
while (($#)); do
  [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  [[ $1 != --encoder-layers ]] || layers=${2-}
  case $1 in
    --dependency-lambdas) fail "this recipe sets --dependency-lambdas itself" ;;
    --dependency-* | --parent-ignoring) tree_flags+=("${@:1:2}") && shift ;;
    *) user_flags+=("$1") ;;
  esac
  shift || true
done

# use DATA OPTION...: prepares the data for the systems that follow.
use() {
  data=$1
  prepare "$@" "${text[@]}"
  if [[ $preset == paper ]]; then fixed_schedule --max-update 100000; else schedule "$data" 30; fi
}

# plain NAME DIR, and with_trees NAME DIR LAMBDAS FLAG...
plain() { system "$1" "$data" "$out/$2" "${flags[@]}" "${schedule[@]}" "${@:3}"; }
with_trees() {
  plain "$1" "$2" --arch dependency_transformer ${tree_flags[@]+"${tree_flags[@]}"} \
    --dependency-lambdas "${@:3}"
}

near=0.15,0.20,0.65 far=0.65,0.20,0.15
if [[ ${sweep[*]-} == sizes ]]; then
  for percent in 100 50 25; do
    use "$out/data-$percent" "${trees[@]}" --percent "$percent"
    plain "$percent% of the corpus, plain" "plain-$percent"
    with_trees "$percent% of the corpus, parent-scaled" "parent-scaled-$percent" 1,0,0
    with_trees "$percent% of the corpus, λ = $far" "far-$percent" "$far"
  done
else
  use "$out/data" "${trees[@]}"
  plain "plain Transformer" plain
fi
case ${sweep[*]-} in
  layers)
    for ((layer = 1; layer <= layers; layer++)); do
      with_trees "layer $layer, λ = $far" "layer-$layer" "$far" --dependency-layers "$layer"
    done ;;
  lambdas)
    for lambdas in "$far" 0.20,0.65,0.15 0.33,0.33,0.33 "$near"; do
      with_trees "λ = $lambdas" "lambdas-$lambdas" "$lambdas"
    done ;;
  "")
    with_trees "parent-scaled" parent-scaled 1,0,0
    with_trees "penalised, λ = $far" far "$far"
    with_trees "penalised, λ = $near" near "$near"
    use "$out/random/data" --random-trees
    controls=1
    with_trees "random trees, λ = $near" random "$near" ;;
esac
finish
