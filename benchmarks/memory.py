"""What a glossary and a translation memory do to a model's translations, and to its speed.

CORPUS is a folder with `train`, `valid` and `test` files in the model's two languages.
"""

import random
import time
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measure import stretch
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extractOne

from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.evaluation.metrics import Metrics
from fairseq_ext.formats.parallel import read_corpus
from fairseq_ext.storage import write_lines
from fairseq_ext.text.tokens import word_ranges
from fairseq_ext.translation.glossary import Glossary
from fairseq_ext.translation.memory import Memory
from fairseq_ext.translation.memory.entries import LEAST_SIMILARITY
from fairseq_ext.translation.translator import Translator

Pairs = list[tuple[str, str]]
PARTS = ["terms", "stored", "near", "speed"]


class Experiment:
    def __init__(self, model: Path, corpus: Path, split: str, scratch: Path) -> None:
        self._scratch = scratch
        self._translator = Translator.load(model, "cpu")
        self._languages = self._translator.languages
        self._train, self._test = (self._read(corpus / name) for name in ("train", split))
        self._lines = [source for source, _ in self._test]
        #: Training pairs of one to three words, with no mark or digit, serve as a dictionary.
        self._short = [
            (source, target)
            for source, target in self._train
            if 1 < len(target) <= 8
            and target.isalpha()
            and len(word_ranges(source, self._languages[0])) <= 3
        ]

    def terms(self) -> None:
        """A term enters the glossary if most references of the lines that hold it agree with it."""
        choices = defaultdict(set)
        for source, target in self._short:
            choices[source].add(target)
        finder = Glossary([(source, source) for source in choices], self._languages[0])
        references = defaultdict(list)
        for line, reference in self._test:
            for match in finder.find(line):
                references[match.target].append(reference)
        drawn = []
        for term, its in references.items():
            votes, _, target = max((sum(t in r for r in its), len(t), t) for t in choices[term])
            if votes > len(its) / 2:
                drawn.append((term, target))

        glossary = Glossary.load([self._save(drawn)], *self._languages)
        wanted = [Counter(match.target for match in glossary.find(x)) for x in self._lines]
        total, rows = sum(each.total() for each in wanted), []
        metrics, truth = Metrics(self._languages[1]), [[target for _, target in self._test]]
        for name, used in (("no glossary", None), (f"{len(drawn):,} terms", glossary)):
            found = self._use(glossary=used).translate(self._lines)
            present = sum(
                min(times, translation.count(target))
                for translation, its_terms in zip(found, wanted, strict=True)
                for target, times in its_terms.items()
            )
            scores = (
                f"{m.corpus_score(found, truth).score:.1f}" for m in (metrics.bleu, metrics.chrf)
            )
            rows.append([name, f"{present:,} of {total:,} ({present / total:.1%})", *scores])
        print(markdown_table(["", "terms present", "BLEU", "chrF"], rows))

    def stored(self) -> None:
        """The training set is the memory, and 600 of its sources are translated."""
        latest = {source.strip(): target.strip() for source, target in self._train}
        lines = random.Random(1).sample(sorted(latest), 600)
        memory = Memory.load([self._save(self._train)], *self._languages)
        for name, used in (("without", None), ("with", memory)):
            found = self._use(memory=used).translate(lines)
            same = sum(latest[line] == each for line, each in zip(lines, found, strict=True))
            print(f"{name} the memory, {same} of 600 lines come back as stored")

    def near(self) -> None:
        """The index against comparing each line with every entry of the training set."""
        memory = Memory.load([self._save(self._train)], *self._languages)
        sources = [source for source, _ in self._train]
        closest = partial(
            extractOne, scorer=Levenshtein.normalized_similarity, score_cutoff=LEAST_SIMILARITY
        )
        scores = [
            (best[1], matches[0]["similarity"] if matches else 0)
            for line, matches in zip(self._lines, memory.near(self._lines), strict=True)
            if (best := closest(line, sources))
        ]
        for least in (LEAST_SIMILARITY, 0.85):
            hits = [ours > best - 0.001 for best, ours in scores if best >= least]
            print(f"best match of {least:.0%} or more: found for {sum(hits)} of {len(hits)} lines")

    def speed(self, rounds: int = 3) -> None:
        """CPU time on the test lines, in turns. Both files are filled up with joined real pairs."""
        memory_file, glossary_file = (
            self._save([*pairs, *self._joined(pairs, size - len(pairs))])
            for pairs, size in ((self._train, 1_000_000), (self._short, 100_000))
        )
        times = [time.process_time()]
        memory = Memory.load([memory_file], *self._languages)
        times.append(time.process_time())
        memory.near([""])
        times.append(time.process_time())
        glossary = Glossary.load([glossary_file], *self._languages)
        times.append(time.process_time())
        for index, what in enumerate(["loading the memory", "its near index", "the glossary"]):
            print(f"{what}: {times[index + 1] - times[index]:.1f} s")
        # A line that the memory has would hide the cost of looking.
        lines = [line for line in self._lines if memory.find(line) is None]
        terms = sum(len(glossary.find(line)) for line in lines) / len(lines)
        print(f"{len(lines):,} lines, with {terms:.1f} terms each")

        cases = {
            "neither": (None, None),
            "memory": (memory, None),
            "glossary": (None, glossary),
            "both": (memory, glossary),
        }
        seconds = defaultdict(list)
        for _ in range(rounds):
            for name, files in cases.items():
                translator = self._use(*files)
                seconds[name, "translate"].append(_timed(translator.translate, lines))
                seconds[name, "review"].append(_timed(translator.review, lines))
        rows = []
        for name in cases:
            rows.append([name])
            for method in ("translate", "review"):
                pairs = zip(seconds[name, method], seconds["neither", method], strict=True)
                rate = len(lines) / median(seconds[name, method])
                rows[-1] += [f"{rate:,.0f}", f"{median(a / b for a, b in pairs) - 1:+.0%}"]
        print(markdown_table(["", "translate lines/s", "time", "review lines/s", "time"], rows))

    def _use(self, memory: Memory | None = None, glossary: Glossary | None = None) -> Translator:
        self._translator.memory, self._translator.glossary = memory, glossary
        return self._translator

    def _read(self, prefix: Path) -> Pairs:
        corpus = read_corpus(prefix, *self._languages)
        return list(zip(corpus.sources, corpus.targets, strict=True))

    def _joined(self, pairs: Pairs, number: int) -> Iterable[tuple[str, str]]:
        sources, targets = stretch(list(map(list, zip(*pairs, strict=True))), number)
        return zip(sources, targets, strict=True)

    def _save(self, pairs: Pairs) -> Path:
        write_lines(path := self._scratch / f"{len(pairs)}.tsv", map("\t".join, pairs))
        return path


def _timed(work: Callable[[list[str]], object], lines: list[str]) -> float:
    start = time.process_time()
    work(lines)
    return time.process_time() - start


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="one that translates into Chinese")
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        experiment = Experiment(args.model, args.corpus, args.split, Path(scratch))
        for part in args.parts:
            getattr(experiment, part)()


if __name__ == "__main__":
    main()
