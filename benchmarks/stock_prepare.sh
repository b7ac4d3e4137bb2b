#!/usr/bin/env bash
# What preparing.py compares with: PyThaiNLP, jieba, subword-nmt and fairseq-preprocess.
# The two languages go through the text tools side by side.
#
# usage: stock_prepare.sh PYTHON FOLDER MERGES WORKERS

set -euo pipefail
python=$1 merges=$3 workers=$4
cd "$2"

side() {
  "$python" -c "import sys; $2
for line in sys.stdin: print(*cut(line.strip()))" <"train.$1" >"words.$1"
  subword-nmt learn-bpe --symbols "$merges" <"words.$1" >"codes.$1"
  subword-nmt apply-bpe --codes "codes.$1" <"words.$1" >"pieces.$1"
}

side zh "from jieba import cut" &
side th "from pythainlp import word_tokenize as cut"
wait $!
fairseq-preprocess -s th -t zh --trainpref pieces --destdir stock --workers "$workers"
