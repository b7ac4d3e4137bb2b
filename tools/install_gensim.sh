#!/usr/bin/env bash
# Builds gensim, which `smt vectors` needs, and installs it for the given Python.
#
# usage: install_gensim.sh PYTHON
#
# gensim 4.4.0 has no wheel for Python 3.14, and its source doesn't compile as published: its C
# files come from an old Cython. So they are generated afresh. The source of one module, `fastss`,
# is missing from the archive, so that module, which we don't use, is left out.

set -euo pipefail
python=$1 work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo "gensim==4.4.0 --hash=sha256:a3f5b626da5518e79a479140361c663089fe7998df8ba52d56e1ded71ac5bdf5" \
  >"$work/wanted.txt"
"$python" -m pip download --quiet --no-deps --no-binary gensim -r "$work/wanted.txt" --dest "$work"
tar -xf "$work"/gensim-*.tar.gz -C "$work" --strip-components 1
find "$work/gensim" \( -name '*.c' -o -name '*.cpp' \) -delete
sed -i.old '/fastss/d' "$work/setup.py"
sed -i.old '/levenshtein/d' "$work/gensim/similarities/__init__.py"
"$python" -m pip wheel --quiet --no-deps "$work" --wheel-dir "$work"
"$python" -m pip install --quiet "$work"/gensim-*.whl
