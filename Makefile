PYTHON ?= python$(shell cat .python-version)
export PATH := $(CURDIR)/.venv/bin:$(PATH)

# What an install copies or depends on; everything else runs from the checkout.
INSTALLED := pyproject.toml constraints.txt hatch_build.py fairseq_ext/compat/startup.py
INSTALL := .venv/bin/uv pip install --python .venv --quiet --compile-bytecode --constraint constraints.txt

.PHONY: demo install test lint bench

demo: install
	demo/run.sh

install: .venv/.installed

test: .venv/.installed-dev
	.venv/bin/pytest --numprocesses 2 --dist loadfile

lint: .venv/.installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/shellcheck -x .ci/run benchmarks/*.sh demo/*.sh preprocess/*.sh recipes/*.sh tools/*.sh

# DATA is a folder from `fairseq-ext prepare`; by default, random text of Multi30k's shape.
# Translation needs trained models, and so MULTI30K, a folder with that corpus.
OUT ?= runs/bench
bench: install
	.venv/bin/python benchmarks/training.py $(DATA)
	$(if $(MULTI30K),benchmarks/multi30k.sh "$(MULTI30K)" "$(OUT)",@echo "Give MULTI30K=folder to time translation too.")

# fairseq needs omegaconf 2.0, whose metadata pip refuses. uv takes ours from pyproject.toml.
.venv/.installed: $(INSTALLED)
	@echo "Installing into .venv; the first time takes a few minutes."
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet uv
	$(INSTALL) --editable .
	.venv/bin/python -c "import gensim" 2>/dev/null || tools/install_gensim.sh .venv/bin/python
	touch $@

.venv/.installed-dev: .venv/.installed
	$(INSTALL) --editable ".[dev]"
	touch $@
