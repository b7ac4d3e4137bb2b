#!/usr/bin/env bash
# What `make demo` runs: trains on the synthetic sample, then translates unseen sentences.

set -euo pipefail
out=${1:-runs/demo}
here=$(dirname "$0")

mkdir -p "$out"
python "$here/sample.py" >"$out/sample.tsv"
echo "Training on 3,000 synthetic English-Chinese pairs from a toy grammar."
fairseq-ext recipe train -s en -t zh --train "$out/sample.tsv" --out "$out" --updates 600 \
  -- --encoder-layers 2 --r-drop 0

echo
echo "Sentences that are not in the sample:"
python "$here/sample.py" --unseen | cut -f1 >"$out/unseen.en"
fairseq-ext translate "$out/model" <"$out/unseen.en" >"$out/unseen.zh"
paste "$out/unseen.en" "$out/unseen.zh" | sed $'s/^/  /; s/\t/  ->  /'

cat <<'EOF'

Next, train on real text (Tatoeba):
  source .venv/bin/activate
  preprocess/fetch_tatoeba.sh
  fairseq-ext recipe train -s en -t zh --train cmn.txt --simplify --out runs/tatoeba
EOF
