#!/usr/bin/env bash
# Tokenised sentence pairs to word links. Takes the options of `fairseq-ext smt align`.

set -euo pipefail
PATH=$PATH:$(dirname "$0")/../.venv/bin
exec fairseq-ext smt align "$@"
