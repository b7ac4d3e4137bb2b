"""How well tags are placed: a word is tagged, and a lexicon says what should be wrapped.

The lexicon is IBM model 1's, from the training pairs. Only words count whose clear translation
stands once in the model's output.
"""

import re
from argparse import ArgumentParser
from pathlib import Path

from fairseq_ext import Translator
from fairseq_ext.alignment.words import ibm1_table
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.formats.parallel import read_corpus
from fairseq_ext.text.codec import Rules


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    for name in ("model", "corpus", "sources"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    translator = Translator.load(args.model)
    corpus = read_corpus(args.corpus, *translator.languages)
    source, target = (Rules(language.tag, "word").words for language in translator.languages)
    table = ibm1_table(list(map(source, corpus.sources)), list(map(target, corpus.targets)))
    lexicon = {w: other for w, row in table.items() for other, p in row.items() if p > 0.5}

    lines, cases = read_lines(args.sources), []
    for line, translation in zip(lines, translator.translate(lines), strict=True):
        for word in filter(str.isalpha, source(line)):
            if line.count(word) == 1 and translation.count(lexicon.get(word, "\n")) == 1:
                cases.append((line.replace(word, f"<b>{word}</b>"), lexicon[word]))
    found = translator.translate(line for line, _ in cases)
    wrapped = [re.findall("<b>(.*)</b>", translation)[0] for translation in found]
    exact = sum(text == word for text, (_, word) in zip(wrapped, cases, strict=True))
    within = sum(word in text for text, (_, word) in zip(wrapped, cases, strict=True))
    print(f"{len(cases):,} words: {within / len(cases):.1%} inside their tags, ", end="")
    print(f"{exact / len(cases):.1%} with nothing else")


if __name__ == "__main__":
    main()
