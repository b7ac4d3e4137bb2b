"""Fine-tunes a model on ten corrections: how many come back, and what it costs on other text.

The corrections are pairs, spread evenly through a corpus, that the model gets wrong. A short one
with a character that a small model lacks is always among them.

usage: corrections.py MODEL CORRECTIONS TEST OUT [OPTION...]
       (CORRECTIONS and TEST are prefixes of .th and .zh files; options go to the recipe)
"""

import subprocess
import sys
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
    found, right = after.translate(source for source, _ in pairs), 0
    for (_, target), ours in zip(pairs, found, strict=True):
        right += normalize(ours) == normalize(target)
        if normalize(ours) != normalize(target):
            print(f"wanted {target}\n   got {ours}")
    sources, targets = (read_lines(Path(f"{test}.{lang}")) for lang in ("th", "zh"))
    scores = (
        sacrebleu.corpus_bleu(translator.translate(sources), [targets], tokenize="zh").score
        for translator in (before, after)
    )
    print(f"{right} of {len(pairs)} are right; BLEU {' → '.join(f'{s:.2f}' for s in scores)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
