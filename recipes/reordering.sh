#!/usr/bin/env bash
# Rebuilds a phrase-based system's reordering tables with neural classifiers, after Pan Yirong
# et al.: their ten systems, two controls, one without class balancing, and one that interpolates.
#
#   --mono FILE...        more raw target text, for the language model and the vectors
#   --mono-encoding NAME  its encoding, if that is not UTF-8
#   --links FILE          your own Pharaoh links for DIR/tokens/train.src and train.tgt
#   --models wbe-msd|phrase-msd|wbe-mslr...
#                         (default: all three); the last gets the controls
#   --rounds N            of tuning
# --epochs, --updates and the flags after -- are for the classifiers.

source "$(dirname "$0")/_common.sh"
read_options corpus.sh
given --models || models=(wbe-msd phrase-msd wbe-mslr)

adam=(--optimizer fused_adam --lr 0.003 --lr-scheduler inverse_time --lr-decay 0.005)
fixed_schedule --max-epoch 2
interpolating=("${adam[@]}" "${schedule[@]}" --batch-size 500 --edge-embed-dim 32 --dropout 0.2)
if [[ $preset == paper ]]; then
  rounds=${rounds:-15} vector_epochs=10 most=1000000
  fixed_schedule --max-epoch 500
  training=(--optimizer sgd --momentum 0.9 --lr 0.001 --lr-scheduler inverse_time --lr-decay 1e-4)
else
  rounds=${rounds:-6} vector_epochs=3 most=200000
  fixed_schedule --max-epoch 10
  training=("${adam[@]}")
fi
training+=("${schedule[@]}" --batch-size 200 --patience 20)

data=$out/data tokens=$out/tokens tables=$out/tables lm=$out/lm.arpa
vectors=$out/target-vectors source_vectors=$out/source-vectors
smt() { stage fairseq-ext smt "$@"; }

# classifier NAME DIR EXAMPLES FLAG...: trains one, and sets $checkpoint.
classifier() {
  stage fairseq-train "$3" --user-dir fairseq_ext --task orientation --criterion orientation \
    "${@:4}" --seed "$seed" --save-dir "$2/checkpoints" "${logging[@]}" "${user_flags[@]}"
  checkpoint=$2/checkpoints/checkpoint_best.pt
  ask add_classifier "$1" "$3" "$2"
}

# system NAME BASELINE DIR OPTION...: tunes and tests what `smt config OPTION...` describes.
system() {
  smt config --tables "$tables" --lm "$lm" "${@:4}" --out "$3/moses.ini"
  smt tune --config "$3/moses.ini" --src "$tokens/valid.src" --tgt "$tokens/valid.tgt" \
    --rounds "$rounds" --seed "$seed" --out "$3/tuning"
  smt test --config "$3/tuning/moses.ini" --data "$data" --out "$3/test"
  add_result phrase_based "$1" "$data" "$3" --baseline "$2" "${role[@]}"
}

# 1. Build what all the systems share: links, tables, the language model and word vectors.
pairs=(--src "$tokens/train.src" --tgt "$tokens/train.tgt")
target_text=("$tokens/train.tgt" "$tokens/mono.tgt")
prepare "$data" --lowercase --granularity word
smt tokens --data "$data" --mono "${mono[@]}" --encoding "${mono_encoding:-utf-8}" --out "$tokens"
stage "$preprocess/alignments.sh" "${pairs[@]}" ${links:+--links "$links"} --out "$out/links"
smt tables "${pairs[@]}" --align "$out/links" --out "$tables"
smt lm "${target_text[@]}" --out "$lm"
smt vectors "${target_text[@]}" --epochs "$vector_epochs" --out "$vectors"
smt vectors "$tokens/train.src" --epochs "$vector_epochs" --out "$source_vectors"

for seed in "${seeds[@]}"; do
  seed_folder "$out" "$seed"
  home=$dir role=()
  drawing=(--seed "$seed" --most "$most")

  # 2. The paper's systems: no table, each counted table, and each rebuilt by an MLP and an RNN.
  system distance "" "$home/distance"
  for model in "${models[@]}"; do
    rules=$tables/reordering-table.$model-bidirectional-fe dir=$home/$model
    system "$model" distance "$dir/counts" --reordering "$model"
    smt examples "$rules" --vectors "$vectors" "${drawing[@]}" --out "$dir/examples"
    for network in mlp rnn; do
      name="$model + $(tr '[:lower:]' '[:upper:]' <<<"$network")" rebuilt=$dir/$network/table
      classifier "$name" "$dir/$network" "$dir/examples" --arch "orientation_$network" \
        "${training[@]}"
      smt rebuild "$rules" --vectors "$vectors" --checkpoint "$checkpoint" --out "$rebuilt"
      system "$name" "$model" "$dir/$network" --reordering "$model" --rebuilt "$rebuilt"
    done
  done

  # 3. Vary the last of those, by default the paper's best: leave its classes unbalanced, and
  # interpolate instead of deleting.
  natural=$dir/unbalanced
  smt examples "$rules" --vectors "$vectors" --unbalanced "${drawing[@]}" --out "$natural/examples"
  classifier "$name, unbalanced" "$natural" "$natural/examples" --arch orientation_rnn \
    "${training[@]}"
  smt rebuild "$rules" --vectors "$vectors" --checkpoint "$checkpoint" --out "$natural/table"
  system "$name, unbalanced" "$model" "$natural" --reordering "$model" --rebuilt "$natural/table"

  ours="$model + both phrases, interpolated" mixed=$dir/interpolated
  both=("$rules" --vectors "$vectors" --source-vectors "$source_vectors")
  smt examples "${both[@]}" --counts "$tables/phrase-table" "${drawing[@]}" --out "$mixed/examples"
  classifier "$ours" "$mixed" "$mixed/examples" --arch orientation_rnn "${interpolating[@]}"
  smt rebuild "${both[@]}" --checkpoint "$checkpoint" --interpolate "$tables/phrase-table" \
    --out "$mixed/table"
  system "$ours" "$model" "$mixed" --reordering "$model" --rebuilt "$mixed/table"

  # 4. Two controls: charge nothing for a deleted rule, and delete as many at random.
  role=(--control)
  system "$name, deleted rules free" "$model" "$dir/free" --reordering "$model" \
    --rebuilt "$rebuilt" --no-default-scores
  smt rebuild "$rules" --random-like "$rebuilt" --seed "$seed" --out "$dir/random/table"
  system "$model, random deletion" "$model" "$dir/random" --reordering "$model" \
    --rebuilt "$dir/random/table"
done

# 5. Export the best, and write the table.
finish
