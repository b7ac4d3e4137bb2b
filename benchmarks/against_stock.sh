#!/usr/bin/env bash
# `recipe train` against stock fairseq, each given the same minutes on one core. The stock model
# is small enough to learn in that time, spends all of it on updates, and is searched as ours is.
#
# usage: against_stock.sh MINUTES OUT -s L -t L --train P... --valid P... --test P...

set -euo pipefail
export OMP_NUM_THREADS=1
minutes=$1 out=$2 source=$4 target=$6

stock=$out/stock
if [[ ! -d $stock/model ]]; then
  rm -rf "$stock/checkpoints"
  fairseq-ext prepare "${@:3}" --out "$stock/data"
  "$(dirname "$0")/stock.sh" "$stock/data" "$stock" --disable-validation \
    --stop-time-hours "$(python -c "print($minutes / 60)")"
  fairseq-ext export "$stock/checkpoints/checkpoint_last.pt" --data "$stock/data" --lenpen 1.5 \
    --out "$stock/model"
fi

fairseq-ext recipe train "${@:3}" --minutes "$minutes" --out "$out/ours"

for system in stock ours; do
  fairseq-ext translate "$out/$system/model" <"$stock/data/test.$source" >"$out/$system.txt"
done
fairseq-ext score --lang "$target" --ref "$stock/data/test.$target" --no-ter "$out"/{stock,ours}.txt
