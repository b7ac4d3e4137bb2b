#!/usr/bin/env bash
# Rebuilds a phrase-based system's reordering tables with neural classifiers, after Pan Yirong
# et al.: their ten systems, two controls, and one that interpolates instead of deleting.
#   --mono FILE...  more raw target text, for the language model and the vectors
#                   (--mono-encoding NAME if it is not UTF-8)
#   --links FILE    your own Pharaoh links for DIR/tokens/train.src and train.tgt
#   --models M...   of wbe-msd, phrase-msd and wbe-mslr (default: all); the last gets the controls
#   --rounds N      of tuning
# --epochs, --updates and the flags after -- are for the classifiers.

own="mono mono-encoding links models rounds"
declare -a mono mono_encoding links models rounds
# shellcheck source=recipes/_common.sh
source "$(dirname "$0")/_common.sh"
[[ ${rounds[*]-} =~ ^([1-9][0-9]*)?$ ]] || fail "--rounds takes a number above 0"
[[ ${models[*]-} ]] || models=(wbe-msd phrase-msd wbe-mslr)
for model in "${models[@]}"; do
  [[ $model =~ ^(wbe-msd|phrase-msd|wbe-mslr)$ ]] || fail "--models has no $model; see --help"
done
[[ -z $(printf '%s\n' "${models[@]}" | sort | uniq -d) ]] || fail "--models repeats a name"

task=orientation
adam=(--lr 0.003 --lr-scheduler inverse_time --lr-decay 0.005)
fixed_schedule --max-epoch 2
interpolating=("${adam[@]}" "${schedule[@]}" --batch-size 500 --edge-embed-dim 32 --dropout 0.2)
if [[ $preset == paper ]]; then
  tuning_rounds=${rounds[0]-15} vector_epochs=10 most=1000000
  fixed_schedule --max-epoch 500
  training=(--optimizer sgd --momentum 0.9 --lr 0.001 --lr-scheduler inverse_time --lr-decay 1e-4)
else
  tuning_rounds=${rounds[0]-6} vector_epochs=3 most=200000
  fixed_schedule --max-epoch 10
  training=("${adam[@]}")
fi
training+=("${schedule[@]}" --batch-size 200 --patience 20)

data=$out/data tokens=$out/tokens tables=$out/tables lm=$out/lm.arpa
vectors=$out/target-vectors source_vectors=$out/source-vectors
pairs=(--src "$tokens/train.src" --tgt "$tokens/train.tgt")
target_text=("$tokens/train.tgt" "$tokens/mono.tgt")
systems=() classifiers=() folders=() names=() scored=()

# smt TITLE OUTPUT STEP ARGUMENT...: a stage whose inputs are the files among its arguments.
smt() {
  local word inputs=()
  for word in "${@:4}"; do [[ $word != */* ]] || inputs+=("$word"); done
  stage "$1" "$2" "${inputs[@]}" -- fairseq-ext smt "${@:3}" --out "$2"
}

# classifier NAME DIR EXAMPLES FLAG...: sets $checkpoint.
classifier() {
  checkpoint=$2/checkpoints/checkpoint_best.pt
  train "$3" "$2" "$seed" --criterion orientation "${@:4}"
  [[ $seed != "${seeds[0]}" ]] || classifiers+=(--classifier "$1" "$3" "$checkpoint")
  scored+=("$checkpoint")
}

# phrase_system NAME BASELINE DIR OPTION...: tunes and tests what `smt config OPTION...` describes.
phrase_system() {
  local word files=("$tables" "$lm")
  for word in "${@:4}"; do [[ $word != */* ]] || files+=("$word"); done
  smt "Configuring $1" "$3/moses.ini" config --tables "$tables" --lm "$lm" "${@:4}"
  stage "Tuning $1" "$3/tuning" "$3/moses.ini" "${files[@]}" "$tokens/valid" -- \
    fairseq-ext smt tune --config "$3/moses.ini" --src "$tokens/valid.src" \
    --tgt "$tokens/valid.tgt" --rounds "$tuning_rounds" --seed "$seed" --out "$3/tuning"
  stage "Translating the test set" "$3/test" "$3/tuning" "${files[@]}" "$data" -- \
    fairseq-ext smt test --config "$3/tuning/moses.ini" --data "$data" --out "$3/test"
  systems+=(--system "${@:1:3}") scored+=("$3/tuning" "$3/test")
}

# candidate ...: a phrase_system that is exported if it does best in validation. Controls aren't.
candidate() {
  phrase_system "$@"
  names+=("$1") folders+=("$3")
}

prepare "$data" --lowercase --granularity word
stage "Writing $tokens" "$tokens" "$data" ${mono[@]+"${mono[@]}"} -- \
  fairseq-ext smt tokens --data "$data" --encoding "${mono_encoding[0]-utf-8}" --out "$tokens" \
  --mono ${mono[@]+"${mono[@]}"}
stage "Aligning words" "$out/links" "$tokens/train" ${links[@]+"${links[@]}"} -- \
  bash "$scripts/preprocess/alignments.sh" "${pairs[@]}" ${links[@]+--links "${links[@]}"} \
  --out "$out/links"
smt "Extracting $tables" "$tables" tables "${pairs[@]}" --align "$out/links"
smt "Estimating $lm" "$lm" lm "${target_text[@]}"
smt "Learning $vectors" "$vectors" vectors "${target_text[@]}" --epochs "$vector_epochs"
smt "Learning $source_vectors" "$source_vectors" vectors "$tokens/train.src" \
  --epochs "$vector_epochs"

for seed in "${seeds[@]}"; do
  home=$out
  [[ $seed == 1 ]] || home=$out/seed$seed
  drawing=(--seed "$seed" --most "$most")
  candidate distance "" "$home/distance"

  for model in "${models[@]}"; do
    rules=$tables/reordering-table.$model-bidirectional-fe dir=$home/$model
    candidate "$model" distance "$dir/counts" --reordering "$model"
    smt "Balancing $dir/examples" "$dir/examples" examples "$rules" --vectors "$vectors" \
      "${drawing[@]}"
    for network in mlp rnn; do
      name="$model + $(tr '[:lower:]' '[:upper:]' <<<"$network")" rebuilt=$dir/$network/table
      classifier "$name" "$dir/$network" "$dir/examples" --arch "orientation_$network" \
        "${training[@]}"
      smt "Rebuilding $rebuilt" "$rebuilt" rebuild "$rules" --vectors "$vectors" \
        --checkpoint "$checkpoint"
      candidate "$name" "$model" "$dir/$network" --reordering "$model" --rebuilt "$rebuilt"
    done
  done

  # The other rows vary the last system above: by default wbe-mslr + RNN, the paper's best.
  ours="$model + both phrases, interpolated" mixed=$dir/interpolated
  both=("$rules" --vectors "$vectors" --source-vectors "$source_vectors")
  smt "Writing $mixed/examples" "$mixed/examples" examples "${both[@]}" \
    --counts "$tables/phrase-table" "${drawing[@]}"
  classifier "$ours" "$mixed" "$mixed/examples" --arch orientation_rnn "${interpolating[@]}"
  smt "Interpolating $mixed/table" "$mixed/table" rebuild "${both[@]}" --checkpoint "$checkpoint" \
    --interpolate "$tables/phrase-table"
  candidate "$ours" "$model" "$mixed" --reordering "$model" --rebuilt "$mixed/table"

  phrase_system "$name, deleted rules free" "$model" "$dir/free" --reordering "$model" \
    --rebuilt "$rebuilt" --no-default-scores
  smt "Deleting at random" "$dir/random/table" rebuild "$rules" --random-like "$rebuilt" \
    --seed "$seed"
  phrase_system "$model, random deletion" "$model" "$dir/random" --reordering "$model" \
    --rebuilt "$dir/random/table"
done

best=$(fairseq-ext step best "${folders[@]}")
stage "Exporting $out/model (${names[best]})" "$out/model" \
  "${folders[best]}"/{tuning,table} "$tables" "$lm" "$data" -- \
  fairseq-ext smt export --config "${folders[best]}/tuning/moses.ini" --data "$data" \
  --out "$out/model"
stage "Scoring" "$out/results.md" "$data" "${scored[@]}" -- \
  fairseq-ext smt results --data "$data" "${systems[@]}" "${classifiers[@]}" \
  --title "$title" --out "$out/results.md"
echo && cat "$out/results.md"
printf '\nTo translate: fairseq-ext translate %q < input.txt\n' "$out/model"
