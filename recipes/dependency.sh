#!/usr/bin/env bash
# Compares a plain Transformer with parent-scaled attention, with its dependency-distance
# penalty (Zhang Hongtao et al.) in both orders of weights, with a head that the trees supervise,
# and with random trees.
#
# Say where the trees come from:
#   --treebank FILE...    CoNLL-U to train a parser on, in the source language or in English
#   --parser DIR          a parser from `fairseq-ext parser train`
#   --stanza [DIR]        Stanza's published pipeline, or a local one
#   --conllu FILE...      your own trees for the corpus; a parser for new text learns from them
# For training the parser:
#   --encoder NAME        a hub name or a folder
#   --map TEXT            raw source text, from which to learn a map to the treebank
# To choose the systems that are compared with the plain one (default: all but the last):
#   --systems parent-scaled|far|near|random|supervised|random-supervised...
# For the paper's other tables:
#   --sweep layers|lambdas|sizes

source "$(dirname "$0")/_common.sh"
read_options corpus.sh
at_most_one --treebank --parser --stanza
at_most_one --systems --sweep
given --systems || systems=(parent-scaled far near random supervised)
sets_itself --dependency-lambdas
[[ $sweep != sizes ]] || sets_itself --percent
# The other systems would refuse the user's flags for the penalty and for supervision.
ask take_flags tree_flags '--dependency-*' --parent-ignoring
ask take_flags supervision --supervision

near=0.15,0.20,0.65 far=0.65,0.20,0.15
transformer=(--share-decoder-input-output-embed --criterion fused_cross_entropy)
if [[ $preset == paper ]]; then
  text=(--granularity word+bpe --segmenter jieba pythainlp) layers=6 lenpen=1
  transformer+=(
    --encoder-layers 6 --decoder-layers 6 --encoder-embed-dim 512 --encoder-ffn-embed-dim 2048
    --encoder-attention-heads 8 --decoder-attention-heads 8 --dropout 0.3
    --label-smoothing 0.1 --optimizer fused_adam --adam-betas "(0.9, 0.98)"
    --lr 0.0007 --lr-scheduler inverse_sqrt --warmup-updates 4000 --max-tokens 4096 --patience 10
  )
else
  text=(--segmenter rjieba nlpo3) layers=4 lenpen=1.5
  transformer+=("${small_transformer[@]}" "${small_training[@]}")
fi
ask read_flag layers --encoder-layers $layers

# use DATA OPTION...: prepares the data for the systems that follow.
use() {
  data=$1
  prepare "$@" "${text[@]}"
  if [[ $preset == paper ]]; then fixed_schedule --max-update 100000; else schedule "$data" 12; fi
}

# system NAME DIR FLAG...: trains with each seed, and searches the test set.
role=()
system() {
  for seed in "${seeds[@]}"; do
    seed_folder "$out/$2" "$seed"
    stage fairseq-train "$data" --user-dir fairseq_ext --task dependency_translation \
      "${@:3}" "${transformer[@]}" "${schedule[@]}" \
      --seed "$seed" --save-dir "$dir/checkpoints" "${logging[@]}" "${user_flags[@]}"
    stage fairseq-generate "$data" --user-dir fairseq_ext --task dependency_translation \
      --path "$dir/checkpoints/checkpoint_best.pt" --results-path "$dir" \
      --max-tokens 2000 --beam 4 --lenpen "$lenpen"
    add_result neural "$1" "$data" "$dir" "${role[@]}"
  done
}

# plain NAME DIR, supervised NAME DIR, and with_trees NAME DIR LAMBDAS FLAG...
plain() { system "$1" "$2" --arch lowres_transformer; }
supervised() {
  local transformer=("${transformer[@]}" --criterion supervised_head "${supervision[@]}")
  plain "$1" "$2"
}
with_trees() {
  system "$1" "$2" --arch dependency_transformer "${tree_flags[@]}" --dependency-lambdas "${@:3}"
}

# 1. Find a parser, or train one.
trees=()
if given --conllu; then trees=(--conllu "${conllu[@]}"); fi
if given --stanza; then
  trees+=(--stanza ${stanza:+"$stanza"})
elif [[ $parser ]]; then
  trees+=(--parser "$parser")
else
  given --treebank || given --conllu || fail "give --treebank, --parser, --stanza or --conllu"
  given --treebank || treebank=("${conllu[@]}")
  stage "$preprocess/trees.sh" "${treebank[@]}" ${encoder:+--encoder "$encoder"} \
    ${map:+--map "$map"} --encoding "$source_encoding" --lang "$source_lang" --out "$out/parser"
  trees+=(--parser "$out/parser")
fi

# 2. Train the systems of one of the paper's tables.
if [[ $sweep != sizes ]]; then
  use "$out/data" "${trees[@]}"
  plain "plain Transformer" plain
fi
case $sweep in
  "")
    if builds parent-scaled; then with_trees "parent-scaled" parent-scaled 1,0,0; fi
    if builds far; then with_trees "penalised, λ = $far" far "$far"; fi
    if builds near; then with_trees "penalised, λ = $near" near "$near"; fi
    if builds supervised; then supervised "supervised head" supervised; fi
    if builds random || builds random-supervised; then use "$out/random/data" --random-trees; fi
    role=(--control)
    if builds random; then with_trees "random trees, λ = $near" random "$near"; fi
    if builds random-supervised; then
      supervised "random trees, supervised head" random-supervised
    fi ;;
  layers)
    for ((layer = 1; layer <= layers; layer++)); do
      with_trees "layer $layer, λ = $far" "layer-$layer" "$far" --dependency-layers "$layer"
    done ;;
  lambdas)
    for lambdas in "$far" 0.20,0.65,0.15 0.33,0.33,0.33 "$near"; do
      with_trees "λ = $lambdas" "lambdas-$lambdas" "$lambdas"
    done ;;
  sizes)
    for percent in 100 50 25; do
      use "$out/data-$percent" "${trees[@]}" --percent "$percent"
      plain "$percent% of the corpus, plain" "plain-$percent"
      with_trees "$percent% of the corpus, parent-scaled" "parent-scaled-$percent" 1,0,0
      with_trees "$percent% of the corpus, λ = $far" "far-$percent" "$far"
    done ;;
esac

# 3. Export the best, and score them all as `translate` runs them.
finish --lenpen "$lenpen"
