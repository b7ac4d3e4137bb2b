#!/usr/bin/env bash
# A treebank to a parser that `corpus.sh --parser` takes. Takes the options of
# `fairseq-ext parser train`.

set -euo pipefail
PATH=$PATH:$(dirname "$0")/../.venv/bin
exec fairseq-ext parser train "$@"
