#!/usr/bin/env bash
# Downloads Tatoeba's English sentence pairs (CC BY 2.0 FR), as manythings.org/anki packs them.
#
# usage: fetch_tatoeba.sh [CODE]    writes CODE.txt here; the default is cmn, Mandarin
# Set TATOEBA_URL to use a mirror.

set -euo pipefail
code=${1:-cmn}
[[ $code =~ ^[a-z]{3}$ ]] || { echo "usage: fetch_tatoeba.sh [cmn|tha|...]" >&2 && exit 2; }
if [[ -e $code.txt ]]; then
  echo "$code.txt is already here"
  exit
fi

work=$(mktemp -d ".$code.XXXXXX")
trap 'rm -rf "$work"' EXIT
url=${TATOEBA_URL:-https://www.manythings.org/anki}/$code-eng.zip
if ! curl --fail --location --progress-bar --user-agent fairseq-ext --output "$work/pairs.zip" "$url"; then
  echo "The download failed. Open $url in a browser, and unpack $code.txt from it here." >&2
  exit 1
fi
python3 -m zipfile --extract "$work/pairs.zip" "$work"
mv "$work/$code.txt" .
echo "wrote $code.txt"
