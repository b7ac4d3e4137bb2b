# shellcheck shell=bash disable=SC2034
# Sourced by every recipe. A recipe puts commands in order, and asks `fairseq-ext recipe`, which
# runs it, for everything else. docs/recipes.md shows how to write one.

set -eo pipefail
# Before bash 4.4, an empty array counts as unset.
((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 404)) || set -u

preprocess=$(cd "$(dirname "${BASH_SOURCE[0]}")/../preprocess" && pwd)
if [[ -z ${FAIRSEQ_EXT_SOCKET-} ]]; then
  # Run alone from a checkout, a recipe finds the environment that `make` built.
  PATH=$PATH:$preprocess/../.venv/bin
  exec fairseq-ext recipe "$(dirname "$0")/${0##*/}" "$@"
fi
export -n FAIRSEQ_EXT_SOCKET

# ask REQUEST WORD...: calls that method in fairseq_ext/cli/recipes/requests.py, and sets the
# variables that it returns.
ask() {
  local name settings=()
  for name in $(compgen -e); do settings+=("$name=${!name-}"); done
  printf '%s\0' "$PWD" ${#settings[@]} "${settings[@]}" $# "$@" >&"$FAIRSEQ_EXT_SOCKET"
  while IFS= read -r -d '' -u "$FAIRSEQ_EXT_SOCKET" name || exit 1 && [[ $name ]]; do
    IFS=$'\037' read -r -d '' -u "$FAIRSEQ_EXT_SOCKET" -a "${name?}"
  done
}

fail() {
  echo "fairseq-ext: error: $1" >&2
  exit 2
}

## Options

# read_options SCRIPT: sets a variable for each option in the recipe's opening comment, and out,
# preset, epochs, updates, seeds, user_flags, source_lang, target_lang, source_encoding and
# target_encoding. Other options are checked as those of preprocess/SCRIPT, and put in corpus_options.
read_options() { ask read_options "$@"; }

# given OPTION: succeeds if the user gave it.
given() { [[ " ${given[*]} " == *" $1 "* ]]; }

# builds NAME: succeeds if it is one of $systems.
# shellcheck disable=SC2154
builds() { [[ " ${systems[*]} " == *" $1 "* ]]; }

# at_most_one OPTION...: fails if the user gave two of them.
at_most_one() { ask at_most_one "$@"; }

# sets_itself OPTION...: fails if the user gave one, before or after --.
sets_itself() { ask sets_itself "$@"; }

## Stages

# stage COMMAND...: runs the command, unless it has run before on the same input. Its output is
# its --out, --save-dir or --results-path.
stage() { ask stage "$@"; }

# prepare DATA OPTION...: prepares the user's corpus. Their options override these.
prepare() {
  stage "$preprocess/corpus.sh" "${@:2}" --overridden-by "${corpus_options[@]}" --out "$1"
}

# schedule DATA EPOCHS: sets $schedule to a batch size and rate schedule that suit the corpus,
# for so many epochs unless the user gave a length.
schedule() { ask schedule "$@"; }

# fixed_schedule FLAG N: sets $schedule to a paper's length of training, unless the user gave one.
fixed_schedule() {
  schedule=("$1" "$2")
  [[ -z $epochs ]] || schedule=(--max-epoch "$epochs")
  [[ -z $updates ]] || schedule=(--max-update "$updates")
}

# seed_folder DIR SEED: sets $dir to DIR for seed 1, and to a folder inside it for any other.
seed_folder() { if (($2 == 1)); then dir=$1; else dir=$1/seed$2; fi; }

# Flags for every fairseq-train: keep few checkpoints, and log in the form that the recipe reads.
logging=(--no-epoch-checkpoints --log-format json --log-interval 20)

# What the small presets of the comparisons share: the optimiser and the smallest Transformer of
# `recipe train`.
small_training=(
  --optimizer muon --lr 0.01 --adam-betas "(0.9, 0.98)" --clip-norm 1
  --weight-decay 0.2 --dropout 0.1 --label-smoothing 0.1
)
small_transformer=(
  --encoder-layers 4 --decoder-layers 2 --encoder-embed-dim 128 --encoder-ffn-embed-dim 512
  --encoder-normalize-before --decoder-normalize-before
)

## Results

# add_result neural|phrase_based|estimator NAME DATA DIR [--baseline NAME] [--control]: enters a
# system in the results. Those with one name are its seeds. A control is never the run's model.
add_result() { ask add_result "$@"; }

# add_rival parent|hybrid DATA MODEL: enters a finished model, which is kept if it validates better.
add_rival() { ask add_rival "$@"; }

# finish [--beam N] [--lenpen X] [--own-tokens] [--verdict]: exports the system that did best in
# validation to $out/model, tests each system as its users would run it, and writes the table and
# the report. --verdict ends the results with how far to trust the model.
# shellcheck disable=SC2120
finish() { ask finish "$@"; }
