import json
import random

import pytest
import sacrebleu
import sample
import scipy.stats
from helpers import ENV, run, write
from sacrebleu.significance import PairedTest

from fairseq_ext.evaluation.comparison import compare, markdown_table
from fairseq_ext.evaluation.metrics import Metrics
from fairseq_ext.evaluation.seeds import _spread
from fairseq_ext.text.languages import get_language

REFERENCES = [chinese for _, chinese in sample.corpus(80)]
GOOD = [line.replace("茶", "水") for line in REFERENCES]
POOR = [line[3:] + line[:2] for line in REFERENCES]


def assert_is_sacrebleus(score, expected):
    assert [score["score"], score["interval"], score["p_value"]] == pytest.approx(
        [expected.score, expected.ci, expected.p_value], abs=1e-3
    )


def test_scores_are_sacrebleus_with_the_chinese_tokeniser(tmp_path):
    files = [write(tmp_path / name, rows) for name, rows in [("a", POOR), ("b", GOOD), ("c", POOR)]]
    reference = tmp_path / "ref"
    reference.write_bytes(("\ufeff" + "\r\n".join(REFERENCES)).encode())
    report = json.loads(
        run("fairseq-ext", "score", "--lang", "zh-CN", "--ref", reference, *files, "--json")
    )
    poor, good, same = (system["scores"] for system in report["systems"])
    expected = {
        "BLEU": sacrebleu.corpus_bleu(POOR, [REFERENCES], tokenize="zh"),
        "chrF": sacrebleu.corpus_chrf(POOR, [REFERENCES]),
        "TER": sacrebleu.corpus_ter(POOR, [REFERENCES], normalized=True, asian_support=True),
    }
    for name, score in expected.items():
        assert poor[name]["score"] == pytest.approx(score.score)
    assert "tok:zh" in report["signatures"]["BLEU"]
    assert 0 < poor["BLEU"]["interval"] < 10
    assert [poor["BLEU"]["p_value"], same["BLEU"]["p_value"]] == [None, 1]
    assert good["BLEU"]["p_value"] < 0.01


def test_intervals_p_values_and_signatures_are_sacrebleus():
    rng = random.Random(1)
    references = [english for english, _ in sample.corpus(601)]
    systems = [
        (name, [" ".join(w for w in line.split() if rng.random() < 0.8) for line in references])
        for name in "abc"
    ]
    metrics = {"BLEU": sacrebleu.BLEU(), "chrF": sacrebleu.CHRF(), "TER": sacrebleu.TER()}
    signatures, results = PairedTest(systems, metrics, [references], test_type="bs")()
    del results["System"]

    found = compare(get_language("en"), references, systems)
    assert list(found.signatures.values()) == list(map(str, signatures.values()))
    for metric, column in zip(metrics, results.values(), strict=True):
        for system, expected in zip(found.systems, column, strict=True):
            assert_is_sacrebleus(vars(system.scores[metric]), expected)


def test_every_reference_counts_as_in_sacrebleu(cli, tmp_path):
    rng = random.Random(1)
    lines = [english for english, _ in sample.corpus(520)]
    *references, first, second = (
        [" ".join(w for w in line.split() if rng.random() < 0.8) for line in lines] for _ in "abcd"
    )
    metrics = {"BLEU": sacrebleu.BLEU(), "chrF": sacrebleu.CHRF(), "TER": sacrebleu.TER()}
    systems = [("first", first), ("second", second)]
    signatures, results = PairedTest(systems, metrics, references, test_type="bs")()
    del results["System"]

    options = [f"--ref={write(tmp_path / f'ref{n}', rows)}" for n, rows in enumerate(references)]
    options += [*(write(tmp_path / name, rows) for name, rows in systems), "--json"]
    found = json.loads(cli("score", "--lang=en", *options, "--report", tmp_path / "r.html"))
    assert list(found["signatures"].values()) == list(map(str, signatures.values()))
    assert "nrefs:2" in (tmp_path / "r.html").read_text()
    for metric, column in zip(metrics, results.values(), strict=True):
        for system, expected in zip(found["systems"], column, strict=True):
            assert_is_sacrebleus(system["scores"][metric], expected)


def test_a_gains_interval_is_that_of_a_paired_bootstrap():
    rng = random.Random(1)
    references = [english for english, _ in sample.corpus(100)]
    old = [" ".join(w for w in line.split() if rng.random() < 0.7) for line in references]
    new = [rng.choices(pair, [1, 4])[0] for pair in zip(references, old, strict=True)]
    # A missing word is one edit.
    lengths, old_kept, new_kept = (
        [len(line.split()) for line in lines] for lines in (references, old, new)
    )
    expected = scipy.stats.bootstrap(
        (lengths, old_kept, new_kept),
        lambda words, before, after: 100 * (sum(before) - sum(after)) / sum(words),
        paired=True,
        method="percentile",
        rng=1,
    ).confidence_interval

    found = compare(get_language("en"), references, [("old", old), ("new", new)], ["ter"])
    score = found.systems[1].scores["TER"]
    assert score.gain == pytest.approx(100 * (sum(old_kept) - sum(new_kept)) / sum(lengths))
    assert score.gain_interval == pytest.approx((expected.high - expected.low) / 2, rel=0.1)


def test_a_gain_over_seeds_has_welchs_interval():
    # With equal variances of 1 and three seeds each: t(4) = 2.776, times √(2/3).
    assert _spread([4, 5, 6], [1, 2, 3]) == "5.00 (s.d. 1.00; +3.00 ± 2.27, t-test p = 0.021)"


def test_a_second_reference_is_checked_too(cli, tmp_path):
    good, english = write(tmp_path / "a", REFERENCES[:1]), write(tmp_path / "b", ["He is here."])
    command = "score", "--lang=zh", good, "--ref", good
    assert "1 sentence." in cli(*command)
    assert "b is not in the script of zh" in cli(*command, "--ref", english, status=1)


def test_another_encoding_or_unicode_form_of_the_reference_scores_the_same(tmp_path):
    hypothesis = write(tmp_path / "hyp", ["Schöne Grüße aus Köln an alle"])
    (tmp_path / "ref").write_text("Scho\u0308ne Gru\u0308ße aus Ko\u0308ln an alle\n", "utf-16")
    output = run(
        "fairseq-ext",
        "score",
        "--lang=de",
        "--ref",
        tmp_path / "ref",
        "--ref-encoding=utf-16",
        hypothesis,
    )
    assert output.count("| 100.00 ±") == 2
    assert "|normalised:de" in output


def test_the_table_is_printed_in_an_ascii_locale(tmp_path):
    path = write(tmp_path / "ref", REFERENCES)
    ascii_only = ENV | {"PYTHONIOENCODING": "ascii"}
    assert "±" in run("fairseq-ext", "score", "--lang=zh", "--ref", path, path, env=ascii_only)


def test_thai_is_scored_by_word():
    reference, hypothesis = "ฉัน รัก แมว และ แม่ รัก หมา", "ฉัน รัก แมว และ แม่ รัก นก"
    system = ("x", [hypothesis.replace(" ", "")])
    scores = compare(get_language("th"), [reference.replace(" ", "")], [system]).systems[0].scores
    expected = sacrebleu.corpus_bleu([hypothesis], [[reference]], tokenize="none").score
    assert scores["BLEU"].score == pytest.approx(expected)
    assert scores["TER"].score == pytest.approx(100 / 7)


def test_statistics_summed_over_batches_give_the_corpus_score():
    metrics = Metrics(get_language("zh"))
    first = metrics.statistics(POOR[:30], REFERENCES[:30])
    second = metrics.statistics(POOR[30:], REFERENCES[30:])
    totals = {name: first[name] + second[name] for name in first}
    bleu = sacrebleu.corpus_bleu(POOR, [REFERENCES], tokenize="zh").score
    chrf = sacrebleu.corpus_chrf(POOR, [REFERENCES]).score
    assert metrics.from_statistics("bleu", totals) == pytest.approx(bleu)
    assert metrics.from_statistics("chrf", totals) == pytest.approx(chrf)


@pytest.mark.parametrize(
    ("lang", "rows", "message"),
    [("zh", POOR[1:], "has 79"), ("en", POOR, "check --lang"), ("cz", POOR, "reads as zh")],
)
def test_files_that_cannot_be_compared_are_refused(tmp_path, lang, rows, message):
    files = write(tmp_path / "ref", REFERENCES), write(tmp_path / "hyp", rows)
    assert message in run("fairseq-ext", "score", "--lang", lang, "--ref", *files, status=1)


def test_a_name_stays_text_in_a_table():
    assert markdown_table(["x"], [["a|<b>\nc"]]).splitlines()[2] == r"| a\|\<b\> c |"
