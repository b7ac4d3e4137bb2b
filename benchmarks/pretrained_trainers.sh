#!/usr/bin/env bash
# Fine-tunes t5-small on the pairs that pretrained_multi30k.sh left in OUT, with our trainer or with
# transformers' Seq2SeqTrainer, in full or with LoRA. Each model is scored through `translate`.
#
# usage: pretrained_trainers.sh FOLDER OUT EPOCHS ours|full|lora

set -euo pipefail
export OMP_NUM_THREADS=1
folder=$1 out=$2 epochs=$3 kind=$4
dir=$out/$kind-$epochs

if [[ $kind == ours ]]; then
  # Like the others, it is scored after its last update, so one validation pair is enough.
  for lang in en de; do head -n 1 "$folder/valid.$lang" >"$out/one.$lang"; done
  fairseq-ext recipe train -s en -t de --train "$out/first" --valid "$out/one" --test "$out/one" \
    --from google-t5/t5-small --epochs "$epochs" --out "$dir" \
    -- --save-interval-updates 1000000 --validate-interval-updates 1000000
else
  options=(--lr 0.0003)
  [[ $kind == full ]] || options=(--lr 0.001 --lora)
  python "$(dirname "$0")/transformers_trainer.py" google-t5/t5-small "$out"/first.{en,de} \
    "$dir/published" --prompt "translate English to German: " --epochs "$epochs" --save "${options[@]}"
  fairseq-ext import "$dir/published" -s en -t de --out "$dir/tuned"
fi
fairseq-ext translate "$dir/tuned" <"$folder/test.en" | sacrebleu "$folder/test.de" -w 2 -f text
