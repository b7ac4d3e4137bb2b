import gzip
import math
import random
import re
import shutil
from dataclasses import replace
from functools import cache
from itertools import combinations, pairwise, product
from typing import NamedTuple

import pytest
from helpers import ENV, ROOT, lines, run, write
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_ext import InputError
from fairseq_ext.ngrams.arpa import write_arpa
from fairseq_ext.ngrams.model import NgramModel
from fairseq_ext.phrase_based.config import Config, Reordering
from fairseq_ext.phrase_based.decoder import Decoder
from fairseq_ext.phrase_based.moses_ini import read_config, write_config

CASES = ROOT / "tests/cases/moses/decode"
NAMES = ["distance", "wbe-msd", "wbe-mslr", "phrase-msd", "half", "half-default"]
OLDER = CASES.parent / "older-spellings"
INPUT = [line.split() for line in lines(CASES / "input.src")]


def parse(listing):
    """(sentence, text, spans) to feature names, and to the feature values and the total."""
    found = {}
    for line in listing:
        number, text, features, total, spans = (field.strip() for field in line.split("|||"))
        values = [float(word) for word in [*features.split(), total] if not word.endswith("=")]
        found[int(number), text, spans] = re.findall(r"\S+=", features), values
    return found


def assert_same_lists(ours, theirs):
    """Derivations with equal totals may come in any order, so a tie for last place may differ."""
    ours, theirs = parse(ours), parse(theirs)
    totals = [[values[-1] for _, values in listing.values()] for listing in (ours, theirs)]
    assert totals[0] == pytest.approx(totals[1], abs=0.001)
    last = {key[0]: values[-1] for key, (_, values) in theirs.items()}
    for key, (names, values) in theirs.items():
        if key in ours or values[-1] > last[key[0]] + 0.001:
            assert ours[key] == (names, pytest.approx(values, abs=0.001))


@pytest.mark.parametrize("name", NAMES)
def test_translations_and_scores_equal_moses(name):
    config = read_config(CASES / f"{name}.ini")
    decoder = Decoder(config, threads=2)
    best = [line.strip() for line in lines(CASES / f"{name}.out")]
    assert [found.best for found in decoder.decode(INPUT)] == best
    lists = (found.lines(n, config) for n, found in enumerate(decoder.decode(INPUT, 10)))
    assert_same_lists([line for part in lists for line in part], lines(CASES / f"{name}.nbest"))


def test_the_command_keeps_blank_lines_and_escapes_bars(tmp_path):
    options = ["--config", CASES / "wbe-msd.ini", "--n-best-list", tmp_path / "list", "--n-best=1"]
    out = run("fairseq-ext", "smt", "decode", *options, stdin="red house\r\n\n|||\ndog")
    assert out == f"doma ral\n\n{'&#124;' * 3}\nkuru\n"
    assert [key[0] for key in parse(lines(tmp_path / "list"))] == [0, 1, 2, 3]


@pytest.mark.parametrize("limit", [0, 6, -1])
def test_a_sentence_longer_than_the_coverage_window_is_translated_whole(limit):
    config = replace(read_config(CASES / "wbe-msd.ini"), distortion_limit=limit, stack=20)
    sentence = [f"w{n}" for n in range(150)]
    assert next(Decoder(config).decode([sentence])).best.split() == sentence


class Hypothesis(NamedTuple):
    score: float = 0  # without the language model
    covered: frozenset = frozenset()
    span: tuple = (0, 0)
    words: tuple = ()
    next_values: tuple = ()


class RandomSystem:
    """Random tables and weights, and a search that follows Moses's description to the letter."""

    def __init__(self, folder, seed):
        draw = random.Random(seed)
        sources = [
            s for n in (1, 2) for s in product("abc", repeat=n) if n == 1 or draw.random() < 0.6
        ]
        self.pairs = {
            (source, tuple(draw.choices("wxyz", k=draw.randint(1, 2)))): [
                draw.uniform(0.05, 1) for _ in range(12)
            ]
            for source in sources * 2
        }
        for name, columns in (("phrases", slice(4)), ("rules", slice(4, 12))):
            rows = ((f, e, map(str, values[columns])) for (f, e), values in self.pairs.items())
            write(folder / name, (" ||| ".join(map(" ".join, row)) for row in rows))
        self.lm = NgramModel.estimate([draw.choices("wxyz", k=5) for _ in range(200)], 2)
        write_arpa(self.lm, folder / "lm")
        config = Config(folder / "phrases", folder / "lm", Reordering("wbe-mslr", folder / "rules"))
        weights = {
            name: tuple(draw.uniform(-0.2, 1) for _ in range(n)) for name, n in config.sizes.items()
        }
        self.config = replace(config, weights=weights, distortion_limit=draw.choice([0, 2, 3, 6]))
        self.weights = weights

    def own_score(self, pair):
        logs = map(math.log, self.pairs[pair][:4])
        return (
            sum(w * log for w, log in zip(self.weights["TranslationModel0"], logs, strict=True))
            - self.weights["WordPenalty0"][0] * len(pair[1])
            + self.weights["PhrasePenalty0"][0]
        )

    def fluency(self, words):
        """Weighted, for a bigram model; the first word is only the second's history."""
        numbers = [self.lm.words.index(word) for word in words]
        unigrams, bigrams = self.lm.levels
        table = dict(zip(bigrams.keys.tolist(), bigrams.log_probabilities, strict=True))
        logs = (
            table.get(
                a * len(self.lm.words) + b, unigrams.backoffs[a] + unigrams.log_probabilities[b]
            )
            for a, b in pairwise(numbers)
        )
        return self.weights["LM0"][0] * math.log(10) * float(sum(logs))

    def extensions(self, old, sentence):
        limit, gap = self.config.distortion_limit, min(set(range(99)) - old.covered)
        for (start, stop), pair in product(combinations(range(len(sentence) + 1), 2), self.pairs):
            jump = abs(start - old.span[1])
            if pair[0] != sentence[start:stop] or old.covered & set(range(start, stop)):
                continue
            if jump > limit or (start != gap and stop - gap > limit):
                continue
            label = 0 if not jump else 1 if stop == old.span[0] else 2 + (start > old.span[1])
            values, weights = self.pairs[pair], self.weights["LexicalReordering0"]
            score = old.score + self.own_score(pair) - self.weights["Distortion0"][0] * jump
            score += weights[label] * math.log(values[4 + label])
            if old.words:
                score += weights[4 + label] * math.log(old.next_values[label])
            covered = old.covered | set(range(start, stop))
            yield Hypothesis(score, covered, (start, stop), old.words + pair[1], tuple(values[8:]))

    def totals(self, sentence, stack=None):
        """With no `stack`, of every derivation."""

        @cache
        def estimate(words):
            first = self.weights["LM0"][0] * math.log(10) * self.lm.levels[0].log_probabilities
            return max(
                (
                    self.own_score((f, e))
                    + float(first[self.lm.words.index(e[0])])
                    + self.fluency(e)
                    + estimate(words[len(f) :])
                    for f, e in self.pairs
                    if words[: len(f)] == f
                ),
                default=0,
            )

        def total(found):
            gaps = "".join(" " if n in found.covered else w for n, w in enumerate(sentence)).split()
            fluency = self.fluency(["<s>", *found.words, *([] if gaps else ["</s>"])])
            return found.score + fluency + sum(estimate(tuple(gap)) for gap in gaps)

        stacks = [[Hypothesis()], *([] for _ in sentence)]
        for waiting in stacks[:-1]:
            if stack:
                merged = {
                    h._replace(score=0, words=h.words[-1:]): h for h in sorted(waiting, key=total)
                }
                waiting = sorted(merged.values(), key=total)[-stack:]
            for old in waiting:
                for new in self.extensions(old, sentence):
                    stacks[len(new.covered)].append(new)
        return sorted(map(total, stacks[-1]), reverse=True)


def sentences(longest):
    return st.lists(st.sampled_from("abc"), min_size=1, max_size=longest).map(tuple)


@settings(max_examples=40)
@given(st.integers(0, 999), sentences(4))
def test_the_n_best_list_is_the_top_of_all_derivations(tmp_path_factory, seed, sentence):
    system = RandomSystem(tmp_path_factory.mktemp("system"), seed)
    config = replace(system.config, stack=10_000, beam_threshold=0)
    (found,) = Decoder(config).decode([sentence], 30)
    assert found.totals == pytest.approx(system.totals(sentence)[:30], abs=1e-4)
    assert found.features @ config.weight_vector == pytest.approx(found.totals, abs=1e-4)


@settings(max_examples=40)
@given(st.integers(0, 999), sentences(9), st.integers(1, 5))
def test_bounds_leave_the_result_of_a_narrow_beam_unchanged(
    tmp_path_factory, seed, sentence, stack
):
    system = RandomSystem(tmp_path_factory.mktemp("system"), seed)
    (found,) = Decoder(replace(system.config, stack=stack, beam_threshold=0)).decode([sentence])
    assert found.totals[0] == pytest.approx(system.totals(sentence, stack)[0], abs=1e-4)


@settings(max_examples=10)
@given(st.integers(0, 999), sentences(9))
def test_a_threshold_of_one_keeps_only_the_best(tmp_path_factory, seed, sentence):
    system = RandomSystem(tmp_path_factory.mktemp("system"), seed)
    (found,) = Decoder(replace(system.config, beam_threshold=1)).decode([sentence])
    assert found.totals[0] == pytest.approx(system.totals(sentence, 1)[0], abs=1e-4)


def test_a_stack_that_outgrows_its_room_loses_nothing(monkeypatch):
    monkeypatch.setattr("fairseq_ext.phrase_based.decoder._FIRST_ROOM", 2)
    test_translations_and_scores_equal_moses("wbe-mslr")


@pytest.mark.parametrize("order", [1, 3, 5])
@pytest.mark.parametrize("odd_backoffs", [False, True])
def test_the_language_model_feature_is_the_sentences_score(tmp_path, order, odd_backoffs):
    model = NgramModel.estimate([line.split() for line in lines(CASES / "../corpus.tgt")], order)
    if odd_backoffs:  # as Katz smoothing can give
        model.levels[0].backoffs[::2] = 0.3
    write_arpa(model, tmp_path / "lm")
    config = replace(read_config(CASES / "distance.ini"), language_model=tmp_path / "lm")
    for found in Decoder(config).decode(INPUT, 20):
        expected = model.log_probabilities([" ".join(phrases).split() for phrases in found.phrases])
        assert found.features[:, 1] == pytest.approx(expected * math.log(10), abs=1e-4)
        assert found.features @ config.weight_vector == pytest.approx(found.totals, abs=1e-4)


def test_the_table_limit_keeps_the_best_translations():
    (found,) = Decoder(replace(read_config(CASES / "distance.ini"), table_limit=1)).decode(
        [["dog"]], 9
    )
    assert found.phrases == [["kuru"]]


@pytest.mark.parametrize("name", ["distance", "half-default"])
def test_a_written_configuration_reads_back(tmp_path, name):
    folder = shutil.copytree(CASES.parent, tmp_path / "a b") / "decode"
    config = replace(
        read_config(folder / f"{name}.ini"), stack=7, beam_threshold=0.5, table_limit=3
    )
    write_config(config, folder / "again.ini")
    assert read_config(folder / "again.ini") == config


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("PhrasePenalty\n", "OpSequenceModel path=x\n", ":13: OpSequenceModel is not supported"),
        ("PhrasePenalty\n", "Distortion\n", ":16: a second Distortion"),
        ("wbe-msd-", "hier-msd-", ":15: type=hier-msd-bidirectional-fe-allff is not supported"),
        ("order=3", "oov-feature=1", ":17: KENLM with oov-feature=1 is not supported"),
        ("LM0 factor=0", "LM0 factor=1", ":17: KENLM with factor=1"),
        ("[distortion-limit]", "[xml-input]", r":7: the section \[xml-input\]"),
        ("0 T 0", "0 G 0", ":5: only `0 T 0`"),
        ("\n6\n", "\nsix\n", ":8: 'six' is not a number"),
        (" path=lm.arpa", "", ":17: path= is missing"),
        ("=0.5,0.2,0.3,", "=", ":15: wbe-msd needs 6 default scores"),
        ("\n6\n", "\n6\n7\n", r":9: \[distortion-limit\] has a value already"),
        ("[distortion-limit]", "[beam-threshold]", ":8: '6' is not a number from 0 to 1"),
        ("order=3", "path=other", ":17: path= needs one value"),
        ("num-features=6", "num-features=8", ":15: this LexicalReordering has num-features=6"),
        ("order=3", "num-features=2", ":17: this KENLM has num-features=1"),
        ("wbe-msd-bidirectional", "msd-backward", ":15: type=msd-backward-fe-allff is not"),
        ("path=lm.arpa", "path=gone", ":17: there is no file .*gone"),
        ("path=reordering-table.half", "path=gone", ":15: there is no file .*gone"),
        ("path=../phrase-table", "path=..", ":14: there is no file"),
        ("LM0= 0.5", "LM0= 0.5\nLM0= 1", ":27: LM0 has weights already"),
        ("LM0= 0.5", "LM0= 0.5 0.5", ":26: LM0 has 2 weights, and needs 1"),
        ("LM0= 0.5", "LM0= 0.5\nLM1= 1", ":27: no feature is named LM1"),
    ],
)
def test_what_a_configuration_asks_in_vain_is_named(tmp_path, old, new, message):
    ini = shutil.copytree(CASES.parent, tmp_path / "moses") / "decode/half-default.ini"
    ini.write_text(ini.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_config(ini)


def test_mosess_older_spellings_are_read(cli):
    assert cli("smt", "decode", "--config", OLDER / "moses.ini", stdin="a\n") == "x\n"


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("T 0", "0 T 0", {}),
        ("msd-bidirectional-fe", "wbe-msd-bidirectional-fe-allff", {}),
        ("msd-bidirectional-fe", "bidirectional-msd-fe", {}),
        ("\nDistortion\n", "\nDistortion num-features=1\n", {}),
        ("[distortion-limit]\n6", "[v]\n0\n[dl]\n3", {"distortion_limit": 3}),
        ("[feature]", "[ttable-limit]\n7\n0\n[feature]", {"table_limit": 7}),
    ],
)
def test_other_spellings_mean_the_same(tmp_path, old, new, changes):
    ini = shutil.copytree(OLDER, tmp_path / "older") / "moses.ini"
    expected = replace(read_config(ini), **changes)
    ini.write_text(ini.read_text().replace(old, new))
    assert read_config(ini) == expected


def test_a_table_is_found_without_its_gz_ending(cli, tmp_path):
    folder = shutil.copytree(OLDER, tmp_path / "older")
    (folder / "rt.gz").write_bytes(gzip.compress((folder / "rt").read_bytes()))
    (folder / "rt").unlink()
    assert cli("smt", "decode", "--config", folder / "moses.ini", stdin="a\n") == "x\n"


def test_loops_compile_where_no_cache_can_be_written(tmp_path):
    """A file in the place of each cache folder stops even root."""
    package = shutil.copytree(
        ROOT / "fairseq_ext", tmp_path / "fairseq_ext", ignore=shutil.ignore_patterns("__pycache__")
    )
    blocked = write(package / "phrase_based/__pycache__", [])
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    program = (
        "import numpy; from fairseq_ext.phrase_based import compiled, decoder, tables, tuning;"
        "print(compiled.dot(numpy.ones(3), numpy.arange(3.0)), compiled.__file__)"
    )
    output = run("python", "-c", program, cwd=tmp_path, env=ENV | places)
    assert output == f"3.0 {package / 'phrase_based/compiled.py'}\n"
