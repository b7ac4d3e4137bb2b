#!/usr/bin/env bash
# Labelled translations to a data folder with their features. Takes the options of
# `fairseq-ext qe prepare`.

set -euo pipefail
PATH=$PATH:$(dirname "$0")/../.venv/bin
exec fairseq-ext qe prepare "$@"
