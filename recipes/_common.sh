# shellcheck shell=bash disable=SC2034
# Sourced by every recipe: reads the options and defines the stages.

set -euo pipefail

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
recipe=$(basename "$0" .sh)
# Run alone from a checkout, a recipe finds the environment that `make` built.
PATH=$PATH:$scripts/.venv/bin

usage() {
  sed -n '2,/^$/s/^# \{0,1\}//p' "$0"
  cat <<EOF

usage: fairseq-ext recipe $recipe -s L -t L --train P... [--valid P] [--test P] --out DIR

  --preset small|paper  sizes for two CPU cores (default), or the paper's
  --epochs N            how long to train, in passes over the corpus
  --updates N           how long to train, in updates
  --seeds N...          train once with each seed, and report the spread (default: 1)
  -- FLAG...            more flags for fairseq-train

Any other option goes to \`fairseq-ext prepare\`; see its --help.
Run the same command again to continue, or to redo only what has changed.
EOF
}

fail() {
  echo "fairseq-ext: error: $1" >&2
  exit 2
}

out="" preset=small epochs="" updates="" seeds=(1) corpus_options=() user_flags=() runs=()
given="" source_lang="" target_lang="" encoding=utf-8
for name in ${own-}; do eval "${name//-/_}=()"; done
while (($#)); do
  # A recipe lists its own options in $own. Each gives an array of the values that follow it.
  name=${1%%=*}
  if [[ $name == --?* && " ${own-} " == *" ${name#--} "* ]]; then
    [[ $1 != *=* ]] || set -- "$name" "${1#*=}" "${@:2}"
    given+=" ${name#--} " && name=${name#--} && shift
    [[ $name == stanza || ${1--} != -* ]] || fail "--$name needs a value"
    while [[ $# -gt 0 && $1 != -* ]]; do eval "${name//-/_}+=(\"\$1\")" && shift; done
    continue
  fi
  case $1 in
    -h | --help) usage && exit ;;
    --out=* | --preset=* | --epochs=* | --updates=* | --seeds=* | --*-lang=* | --encoding=*)
      set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    -[st]?*) set -- "${1:0:2}" "${1:2}" "${@:2}" && set -- "$1" "${2#=}" "${@:3}" && continue ;;
    --out | --preset | --epochs | --updates)
      (($# > 1)) || fail "$1 needs a value"
      printf -v "${1#--}" %s "$2" && shift ;;
    --seeds)
      seeds=()
      while [[ ${2-} =~ ^[0-9][0-9,\ ]*$ ]]; do
        IFS=', ' read -ra listed <<<"$2" && seeds+=("${listed[@]}") && shift
      done
      ((${#seeds[@]})) || fail "--seeds needs numbers, such as --seeds 1 2 3" ;;
    --) user_flags=("${@:2}") && break ;;
    -s | --source-lang) source_lang=${2-} corpus_options+=("$1") ;;
    -t | --target-lang) target_lang=${2-} corpus_options+=("$1") ;;
    --encoding) encoding=${2-} corpus_options+=("$1") ;;
    *) corpus_options+=("$1") ;;
  esac
  shift
done
[[ -n $out && ${#corpus_options[@]} -gt 0 ]] || fail "give -s, -t, --train and --out; see --help"
[[ $preset =~ ^(small|paper)$ ]] || fail "--preset is small or paper, not $preset"
[[ $epochs$updates =~ ^([1-9][0-9]*)?$ ]] || fail "--epochs and --updates take a number above 0"
[[ -z $epochs || -z $updates ]] || fail "give --epochs or --updates, not both"
[[ " ${user_flags[*]-}" != *" --max-update"* ]] || fail "give --updates instead of --max-update"
[[ -z $(printf '%s\n' "${seeds[@]}" | sort | uniq -d) ]] || fail "--seeds repeats a number"
[[ $out != *:* ]] || fail "fairseq can't read data from a path with a colon in it: $out"
[[ $out == / ]] || out=${out%/}
# A stage would refuse these too, but only after the training.
for name in model results.md report.html; do
  [[ -e $out/.stages/$name.json || -z $(ls -A -- "$out/$name" 2>/dev/null) ]] ||
    fail "$out/$name was not written by a recipe; choose another --out"
done
title="Recipe $recipe, $preset preset: test scores"

# stage TITLE OUTPUT INPUT... -- COMMAND...
stage() {
  local options=(--title "$1" "--output=$2")
  shift 2
  while [[ $1 != -- ]]; do options+=("--input=$1") && shift; done
  fairseq-ext step run "${options[@]}" "${@:2}"
}

# prepare DATA OPTION...: the user's options come last, so they win.
prepare() {
  stage "Preparing $1" "$1" "${@:2}" "${corpus_options[@]}" -- \
    bash "$scripts/preprocess/corpus.sh" "${@:2}" "${corpus_options[@]}" --out "$1"
}

# schedule DATA EPOCHS: sets $schedule to flags that suit the size of the corpus.
schedule() {
  local flags
  flags=$(fairseq-ext step schedule "$1" --epochs "${epochs:-$2}" ${updates:+--updates "$updates"})
  read -ra schedule <<<"$flags"
}

# fixed_schedule FLAG N: sets $schedule to a paper's length of training, unless the user gave one.
fixed_schedule() {
  schedule=("$1" "$2")
  [[ -z $epochs ]] || schedule=(--max-epoch "$epochs")
  [[ -z $updates ]] || schedule=(--max-update "$updates")
}

# The task, and how the test set is decoded; a recipe may change them.
task=lowres_translation beam=4 lenpen=1

# train DATA DIR SEED FLAG...: a file that a flag names is an input of the stage too.
train() {
  local word files=() flags=("${@:4}" ${user_flags[@]+"${user_flags[@]}"})
  for word in "${flags[@]}"; do [[ ! -f ${word#--*=} ]] || files+=("${word#--*=}"); done
  stage "Training $2/checkpoints" "$2/checkpoints" "$1" ${files[@]+"${files[@]}"} -- \
    fairseq-train "$1" --user-dir fairseq_ext --task "$task" \
    --criterion fused_cross_entropy --optimizer fused_adam --seed "$3" \
    --save-dir "$2/checkpoints" --no-epoch-checkpoints --log-format json --log-interval 20 \
    "${flags[@]}"
}

# system NAME DATA DIR FLAG...: trains with each seed, and translates the test set.
system() {
  local name=$1 data=$2 dir seed
  for seed in "${seeds[@]}"; do
    dir=$3
    [[ $seed == 1 ]] || dir=$3/seed$seed
    train "$data" "$dir" "$seed" "${@:4}"
    stage "Translating the test set" "$dir/generate-test.txt" \
      "$data" "$dir/checkpoints/checkpoint_best.pt" -- \
      fairseq-generate "$data" --user-dir fairseq_ext --task "$task" \
      --path "$dir/checkpoints/checkpoint_best.pt" --results-path "$dir" --max-tokens 2000 \
      --beam "$beam" --lenpen "$lenpen"
    stage "Writing $dir/test.hyp" "$dir/test.hyp" "$dir/generate-test.txt" -- \
      fairseq-ext step hypotheses "$dir/generate-test.txt" --out "$dir/test.hyp"
    runs+=("$name" "$data" "$dir")
  done
}

# export_model CHECKPOINT DATA MODEL
export_model() {
  stage "Exporting $3" "$3" "$1" "$2" -- \
    fairseq-ext export "$1" --data "$2" --lenpen "$lenpen" --out "$3"
}

# finish OPTION...: exports the run that did best in validation, and writes the table and the report.
# The last $controls systems are only there to compare with.
controls=0
# shellcheck disable=SC2120
finish() {
  local checkpoints=() table=() inputs=() index best=0
  for ((index = 0; index < ${#runs[@]}; index += 3)); do
    ((index / 3 >= ${#runs[@]} / 3 - controls * ${#seeds[@]})) ||
      checkpoints+=("${runs[index + 2]}/checkpoints/checkpoint_best.pt")
    table+=(--run "${runs[@]:index:3}")
    inputs+=("${runs[index + 1]}" "${runs[index + 2]}/generate-test.txt")
  done
  ((${#checkpoints[@]} == 1)) || best=$(fairseq-ext step best "${checkpoints[@]}")
  ((${#checkpoints[@]} == 1)) || echo "Best in validation: ${runs[3 * best]}"
  export_model "${checkpoints[best]}" "${runs[3 * best + 1]}" "$out/model"
  stage "Scoring" "$out/results.md" "${inputs[@]}" -- \
    fairseq-ext step results "${table[@]}" --title "$title" --out "$out/results.md" "$@"
  stage "Writing $out/report.html" "$out/report.html" "${inputs[@]}" -- \
    fairseq-ext step report "${table[@]}" --out "$out/report.html"
  echo && cat "$out/results.md"
  printf '\nTo translate: fairseq-ext translate %q < input.txt\n' "$out/model"
}

# The Transformers that several recipes train.
narrow_transformer=(
  --arch lowres_transformer --encoder-normalize-before --decoder-normalize-before
  --encoder-embed-dim 128 --encoder-ffn-embed-dim 512 --share-decoder-input-output-embed
  --dropout 0.1 --label-smoothing 0.1 --adam-betas "(0.9, 0.98)" --lr 0.004 --clip-norm 1
)
base_transformer=(
  --arch lowres_transformer --encoder-layers 6 --decoder-layers 6 --encoder-embed-dim 512
  --encoder-ffn-embed-dim 2048 --encoder-attention-heads 8 --decoder-attention-heads 8
  --share-decoder-input-output-embed --label-smoothing 0.1 --adam-betas "(0.9, 0.98)"
  --lr 0.0007 --lr-scheduler inverse_sqrt --warmup-updates 4000
)
