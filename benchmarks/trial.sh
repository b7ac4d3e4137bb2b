#!/usr/bin/env bash
# One trial of settings for `recipe train`. Prints its validation loss, BLEU and chrF at beam 4.
#
# usage: trial.sh DATA EPOCHS [FLAG...]

set -euo pipefail
empty=$(mktemp -d) && trap 'rm -r "$empty"' EXIT # or fairseq would resume from ./checkpoints
read -ra schedule < <(python - "$@" <<'PYTHON'
import pathlib, sys
from fairseq_ext.training.flags import Flags
from fairseq_ext.training.schedule import Schedule
schedule = Schedule(pathlib.Path(sys.argv[1]), Flags(sys.argv[3:]))
print(*schedule.flags(schedule.updates_in(int(sys.argv[2]))))
PYTHON
)
fairseq-train "$1" --user-dir fairseq_ext --task lowres_translation --arch lowres_transformer \
  --encoder-layers 4 --decoder-layers 2 --encoder-embed-dim 128 --encoder-ffn-embed-dim 512 \
  --{en,de}coder-normalize-before --share-decoder-input-output-embed --dropout 0.1 \
  --criterion fused_cross_entropy --label-smoothing 0.1 --optimizer muon --lr 0.01 \
  --adam-betas "(0.9, 0.98)" --weight-decay 0.1 --clip-norm 1 "${schedule[@]}" --valid-beam 4 \
  --{save,validate}-interval-updates=1000000 --no-save --save-dir "$empty" --log-format json \
  "${@:3}" 2>&1 |
  grep -E '\| valid \||done training|[Ee]rror'
