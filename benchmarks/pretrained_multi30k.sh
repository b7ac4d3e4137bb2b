#!/usr/bin/env bash
# t5-small on cased Multi30k: as imported, fine-tuned on the first 2,000 pairs, and distilled with
# the other English sentences. A model trained from scratch on those pairs stands beside them.
#
# usage: pretrained_multi30k.sh FOLDER OUT [tuned|student|scratch|speed...]
#        (FOLDER holds train, valid and test, each .en and .de)

set -euo pipefail
export OMP_NUM_THREADS=1
folder=$1 out=$2 parts=("${@:3}")
((${#parts[@]})) || parts=(tuned student scratch speed)

mkdir -p "$out"
for lang in en de; do head -n 2000 "$folder/train.$lang" >"$out/first.$lang"; done
tail -n +2001 "$folder/train.en" >"$out/other.en"
corpus=(-s en -t de --train "$out/first" --valid "$folder/valid" --test "$folder/test")

# speed RUN...: prints each model's test sentences for a CPU second, through `translate`.
speed() {
  python - "$@" <<'END'
import sys
from pathlib import Path

from fairseq_ext.training.systems import translate_test_set

for run in map(Path, sys.argv[1:]):
    print(f"{run}: {translate_test_set(run / 'model', run / 'data')[1]:.1f} sentences/s")
END
}

for part in "${parts[@]}"; do
  case $part in
    tuned) options=(--from google-t5/t5-small) ;;
    student)
      options=(--teacher "$out/tuned/model" --mono-source "$out/other.en" --epochs 12 -- --r-drop 0)
      ;;
    scratch) options=(--epochs 30) ;;
    speed) speed "$out/tuned" "$out/student" && continue ;;
  esac
  time fairseq-ext recipe train "${corpus[@]}" --out "$out/$part" "${options[@]}"
done
