"""Fine-tunes a model on ten corrections: how many come back, and what it costs on other text.

The corrections are pairs, spread evenly through a corpus, that the model gets wrong. A short one
with a character that a small model lacks is always among them.

usage: corrections.py MODEL CORRECTIONS TEST OUT [OPTION...]
       (CORRECTIONS and TEST are prefixes of .th and .zh files; options go to the recipe)
"""

import subprocess
import sys
import unicodedata
from pathlib import Path

import sacrebleu

from fairseq_ext import Translator
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.storage import write_lines


def main(model: str, corpus: str, test: str, out: str, *options: str) -> None:
    before = Translator.load(model)
    sources, targets = (read_lines(Path(f"{corpus}.{lang}")) for lang in ("th", "zh"))
    found = before.translate(sources)
    wrong = [(a, b) for a, b, ours in zip(sources, targets, found, strict=True) if ours != b]
    pairs = [("อย่าลบ", "请勿删除"), *wrong[:: len(wrong) // 9][:9]]
    Path(out).mkdir(parents=True, exist_ok=True)
    write_lines(Path(out, "corrections.tsv"), map("\t".join, pairs))
    corpus_options = ["-s", "th", "-t", "zh", "--train", f"{out}/corrections.tsv"]
    command = ["fairseq-ext", "recipe", "train", *corpus_options, "--from", model]
    subprocess.run([*command, "--out", f"{out}/run", *options], check=True)

    after, normalize = Translator.load(f"{out}/run/model"), before.languages[1].normalize
    found = after.translate(source for source, _ in pairs)
    missed = [
        (target, ours)
        for (_, target), ours in zip(pairs, found, strict=True)
        if normalize(ours) != normalize(target)
    ]
    for target, ours in missed:
        print(f"wanted {target}\n   got {ours}")
    near = sum(len({unicodedata.normalize("NFKC", text) for text in pair}) == 1 for pair in missed)
    print(f"{len(pairs) - len(missed)} are exact, and {near} more differ only in a mark's width")
    sources, targets = (read_lines(Path(f"{test}.{lang}")) for lang in ("th", "zh"))
    scores = (
        sacrebleu.corpus_bleu(translator.translate(sources), [targets], tokenize="zh").score
        for translator in (before, after)
    )
    print(f"BLEU {' → '.join(f'{s:.2f}' for s in scores)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
