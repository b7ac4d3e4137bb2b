"""Writes a comparison of systems as one HTML page, with no scripts and nothing to fetch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from pathlib import Path

import numpy as np
import regex

from fairseq_ext.evaluation.bootstrap import Score
from fairseq_ext.evaluation.comparison import Comparison
from fairseq_ext.evaluation.metrics import Metrics
from fairseq_ext.evaluation.report_charts import Chart, draw_charts
from fairseq_ext.formats.output import save_lines
from fairseq_ext.text.languages import Language

_LENGTH_GROUPS, _SENTENCES_SHOWN = 5, 15
_LETTER = regex.compile(r"\p{L}")
_RIGHT_TO_LEFT = regex.compile(r"[\p{Arabic}\p{Hebrew}]")
_TOP_TO_BOTTOM = regex.compile(r"\p{Mongolian}")


@dataclass(frozen=True)
class HeatMap:
    title: str
    rows: list[str]
    columns: list[str]
    weights: list[list[float]]


@dataclass(frozen=True)
class Report:
    language: Language
    comparison: Comparison
    references: list[str]
    translations: list[list[str]]  # for each system of the comparison
    sources: Sequence[str] = ()
    maps: Sequence[HeatMap] = ()
    charts: Sequence[Chart] = ()
    #: Says how the translations were made.
    method: str = ""

    def write(self, path: Path) -> None:
        save_lines(path, self._page())

    def _page(self) -> Iterator[str]:
        yield '<!doctype html><html lang="en"><meta charset="utf-8">'
        yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
        policy = "default-src 'none'; style-src 'unsafe-inline'"
        yield f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        style = files(__package__).joinpath("report.css").read_text("utf-8")
        yield f"<title>Translation scores</title><style>{style}</style><h1>Translation scores</h1>"
        metrics = Metrics(self.language)
        yield from self._scores()
        if self.method:
            yield f'<div class="note">{escape(self.method.replace("`", ""))}</div>'
        if self.charts:
            yield "<h2>Learning curves</h2>"
            yield from draw_charts(self.charts)
        yield from self._by_length(metrics)
        yield from self._sentences(metrics)
        if self.maps:
            yield '<h2>Attention</h2><div class="maps">'
            yield from map(_heat_map, self.maps)
            yield "</div>"

    def _scores(self) -> Iterator[str]:
        systems, signatures = self.comparison.systems, self.comparison.signatures
        columns = [_intervals([system.scores[name] for system in systems]) for name in signatures]
        yield self._figures(signatures, columns)
        for line in filter(None, self.comparison.notes().splitlines()):
            yield f'<div class="note">{escape(line.lstrip("- ").replace("`", ""))}</div>'

    def _by_length(self, metrics: Metrics) -> Iterator[str]:
        lengths = np.array([len(metrics.bleu.tokenizer(line).split()) for line in self.references])
        edges = np.quantile(lengths, np.arange(1, _LENGTH_GROUPS) / _LENGTH_GROUPS)
        groups = np.searchsorted(edges, lengths)
        headings, columns = [], []
        for group in np.unique(groups):
            chosen = np.flatnonzero(groups == group)
            span = dict.fromkeys(map(str, (lengths[chosen].min(), lengths[chosen].max())))
            headings.append(f"{'–'.join(span)} ({len(chosen):,})")
            references = [[self.references[number] for number in chosen]]
            columns.append(
                [
                    metrics.bleu.corpus_score([lines[n] for n in chosen], references).score
                    for lines in self.translations
                ]
            )
        top = max(map(max, columns)) or 1
        cells = [[f"{bleu:.1f}{_bar(0, bleu / top)}" for bleu in column] for column in columns]
        yield "<h2>BLEU by length</h2>"
        yield self._figures(headings, cells)
        note = "Headings give the tokens in a reference, and in brackets the number of sentences."
        yield f'<div class="note">{note}</div>'

    def _sentences(self, metrics: Metrics) -> Iterator[str]:
        scores = np.array(
            [
                [metrics.chrf.sentence_score(line, [reference]).score for line in lines]
                for reference, *lines in zip(self.references, *self.translations, strict=True)
            ]
        )
        several = len(self.translations) > 1
        yield f"<h2>{'Where the systems differ most' if several else 'The worst translations'}</h2>"
        gaps = np.ptp(scores, axis=1) if several else 100 - scores[:, 0]
        # Or the list would be of one-word lines, which score 0 or 100.
        ranking = -gaps * np.log1p([len(line) for line in self.references])
        for number in ranking.argsort(kind="stable")[:_SENTENCES_SHOWN]:
            rows = [("source", _text(self.sources[number]), "")] if self.sources else []
            rows.append(("reference", _text(self.references[number], self.language.code), "chrF"))
            for system, lines, score in zip(
                self.comparison.systems, self.translations, scores[number], strict=True
            ):
                rows.append((system.name, _text(lines[number], self.language.code), f"{score:.0f}"))
            body = "".join(_row(name, cells) for name, *cells in rows)
            yield f'<table class="sentence"><caption>line {number + 1}</caption>{body}</table>'

    def _figures(self, headings: Iterable[str], columns: list[list[str]]) -> str:
        head = "".join(f"<th>{escape(heading)}</th>" for heading in ["system", *headings])
        rows = zip(self.comparison.systems, *columns, strict=True)
        body = "".join(_row(system.name, cells) for system, *cells in rows)
        return f'<div class="scroll"><table class="figures"><tr>{head}</tr>{body}</table></div>'


def _row(heading: str, cells: Iterable[str]) -> str:
    """Make a table row. The heading is escaped, but the cells are markup already."""
    return f"<tr><th><bdi>{escape(heading)}</bdi></th><td>{'</td><td>'.join(cells)}</td></tr>"


def _intervals(scores: list[Score]) -> list[str]:
    """Show each score above a bar for its interval. The bars share one scale."""
    ends = [(score.score - score.interval, score.score + score.interval) for score in scores]
    low, span = np.min(ends), np.ptp(ends) or 1
    bars = (_bar((start - low) / span, (end - low) / span) for start, end in ends)
    return [f"{score}{bar}" for score, bar in zip(scores, bars, strict=True)]


def _bar(start: float, end: float) -> str:
    return (
        f'<div class="scale"><span style="left:{start:.1%};width:{end - start:.1%}"></span></div>'
    )


def _text(line: str, lang: str = "") -> str:
    """Mark a line with the direction of most of its letters; a browser would go by the first."""
    letters = "".join(_LETTER.findall(line))

    def mostly(script: regex.Pattern[str]) -> bool:
        return len(script.findall(letters)) > len(letters) / 2

    direction = "rtl" if mostly(_RIGHT_TO_LEFT) else "ltr"
    kind = "text vertical" if mostly(_TOP_TO_BOTTOM) else "text"
    return f'<div class="{kind}" dir="{direction}" lang="{escape(lang)}">{escape(line)}</div>'


def _heat_map(found: HeatMap) -> str:
    top = max(map(max, found.weights)) or 1
    head = "".join(f"<th><div><bdi>{escape(name)}</bdi></div></th>" for name in found.columns)
    body = "".join(
        f"<tr><th><bdi>{escape(name)}</bdi></th>"
        + "".join(f'<td style="--weight:{w / top:.0%}" title="{w:.3f}"></td>' for w in weights)
        + "</tr>"
        for name, weights in zip(found.rows, found.weights, strict=True)
    )
    table = (
        f'<table class="map"><thead><tr><th></th>{head}</tr></thead><tbody>{body}</tbody></table>'
    )
    return f"<figure><figcaption>{escape(found.title)}</figcaption>{table}</figure>"
