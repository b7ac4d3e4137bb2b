"""Tuned phrase-based systems on the test set, and the table that compares them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from fairseq_ext.corpus.references import shared_references
from fairseq_ext.evaluation.comparison import compare, markdown_table
from fairseq_ext.evaluation.seeds import compare_by_seed, group_seeds
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.phrase_based.corpus import to_sentences
from fairseq_ext.phrase_based.decoder import Decoder
from fairseq_ext.phrase_based.moses_ini import FILE_NAME, read_config, write_config
from fairseq_ext.phrase_based.rows import count_rules
from fairseq_ext.phrase_based.tuning import Round
from fairseq_ext.storage import check_folder, read_json, write_json, write_lines, writing_folder
from fairseq_ext.text.codec import TextCodec

_REPORT = "report.json"
_HYPOTHESES = "test.hyp"


def save_tuning(rounds: Sequence[Round], out: Path) -> None:
    """Keeps the weights that scored best, which may be the first."""
    with writing_folder(out, "tuning") as folder:
        write_config(max(rounds, key=lambda one: one.bleu).config, folder / FILE_NAME, home=out)
        write_json(folder / _REPORT, {"bleu": [one.bleu for one in rounds]})


def translate_test_set(ini: Path, data: Path, out: Path) -> None:
    """Speed is for one core, and leaves out loading."""
    check_folder(data, "data")
    config, codec = read_config(ini), TextCodec.load(data)
    lines = read_lines(data / f"test.{codec.source.suffix}")
    sentences = to_sentences(
        [" ".join(codec.source.encode(line)) for line in lines], f"the test set of {data}"
    )
    decoder = Decoder(config, threads=1)
    list(decoder.decode(sentences[:1]))  # loads the compiled code
    start = time.process_time()
    pieces = [found.best for found in decoder.decode(sentences)]
    speed = len(sentences) / (time.process_time() - start)
    with writing_folder(out, "test") as folder:
        write_lines(folder / _HYPOTHESES, map(codec.target.decode, pieces))
        rules = count_rules(config.reordering.path) if config.reordering else 0
        write_json(folder / _REPORT, {"rules": rules, "sentences_per_second": round(speed, 1)})


def _validation_bleu(system: Path) -> list[float]:
    """After each round of tuning, from round 0."""
    return read_json(system / "tuning" / _REPORT)["bleu"]


def validation_score(run: Path) -> float:
    return max(_validation_bleu(run))


@dataclass(frozen=True)
class Run:
    """A folder that holds `tuning` and `test`."""

    name: str
    baseline: str  # the name of the system that it should beat, if any
    folder: Path

    @cached_property
    def report(self) -> dict[str, Any]:
        return read_json(self.folder / "test" / _REPORT)

    @cached_property
    def system(self) -> tuple[str, list[str]]:
        return self.name, read_lines(self.folder / "test" / _HYPOTHESES)


def results_table(runs: Sequence[Run], data: Path) -> str:
    """A row for each name."""
    language, references = TextCodec.load(data).target.language, shared_references([data])
    seeds, by_seed = group_seeds(runs), compare_by_seed(runs, language, references)

    rows = []
    for index, (name, (run, *_)) in enumerate(seeds.items()):
        scores, rounds = by_seed[0].systems[index].scores, _validation_bleu(run.folder)
        row = {
            "system": name,
            "rules": f"{run.report['rules']:,}",
            "valid BLEU": f"{rounds[0]:.2f} → {max(rounds):.2f}",
            **{
                metric: f"{score.score:.2f} ± {score.interval:.2f}"
                for metric, score in scores.items()
            },
            "BLEU gain": "",
            "over": run.baseline,
            "sentences/s": f"{run.report['sentences_per_second']:,.0f}",
        }
        if run.baseline:
            pair = compare(
                language, references, [seeds[run.baseline][0].system, run.system], ["bleu"]
            )
            old, new = (system.scores["BLEU"] for system in pair.systems)
            row["BLEU gain"] = f"{new.score - old.score:+.2f} (p = {new.p_value:.3f})"
        for metric in scores if len(by_seed) > 1 else ():
            found = [seed.systems[index].scores[metric].score for seed in by_seed]
            row[f"{metric}, {len(found)} seeds"] = f"{mean(found):.2f} (s.d. {stdev(found):.2f})"
        rows.append(row)

    notes = by_seed[0].notes().replace("the first row", "the system under `over`")
    return (
        f"{markdown_table(list(rows[0]), [list(row.values()) for row in rows])}\n\n"
        "Validation BLEU is on the system's own tokens, before and after tuning. Speed is for one "
        f"core, without loading. {notes}"
    )
