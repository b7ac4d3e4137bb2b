#!/usr/bin/env bash
# Raw parallel text to a data folder for fairseq. Takes the options of `fairseq-ext prepare`.

set -euo pipefail
PATH=$PATH:$(dirname "$0")/../.venv/bin
exec fairseq-ext prepare "$@"
