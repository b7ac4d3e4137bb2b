#!/usr/bin/env bash
# t5-small on cased Multi30k: as imported, fine-tuned on the first 2,000 pairs, and distilled with
# the other English sentences. A model trained from scratch on those pairs stands beside them.
#
# usage: pretrained_multi30k.sh FOLDER OUT [tuned|student|scratch...]
#        (FOLDER holds train, valid and test, each .en and .de)

set -euo pipefail
export OMP_NUM_THREADS=1
folder=$1 out=$2 parts=("${@:3}")
((${#parts[@]})) || parts=(tuned student scratch)

mkdir -p "$out"
for lang in en de; do head -n 2000 "$folder/train.$lang" >"$out/first.$lang"; done
tail -n +2001 "$folder/train.en" >"$out/other.en"
corpus=(-s en -t de --train "$out/first" --valid "$folder/valid" --test "$folder/test")

for part in "${parts[@]}"; do
  case $part in
    tuned) options=(--from google-t5/t5-small) ;;
    student) options=(--teacher "$out/tuned/model" --mono-source "$out/other.en" --epochs 7) ;;
    scratch) options=() ;;
  esac
  time fairseq-ext recipe train "${corpus[@]}" "${options[@]}" --out "$out/$part"
done
