"""Reads and writes `moses.ini`, the file that holds a `Config`."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fairseq_ext.errors import InputError, counted
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.formats.output import writing_text
from fairseq_ext.phrase_based.config import Config, Reordering, format_feature
from fairseq_ext.phrase_based.orientations import MODELS
from fairseq_ext.phrase_based.rows import format_default_scores, parse_number

FILE_NAME = "moses.ini"


class _Feature(NamedTuple):
    name: str  # in a `Config`
    options: frozenset[str] = frozenset()


_TABLE = frozenset({"path", "input-factor", "output-factor"})
#: By Moses's name for each kind of feature.
_FEATURES = {
    "LexicalReordering": _Feature("LexicalReordering0", _TABLE | {"type", "default-scores"}),
    "Distortion": _Feature("Distortion0"),
    "KENLM": _Feature("LM0", frozenset({"path", "factor", "order", "lazyken", "load"})),
    "WordPenalty": _Feature("WordPenalty0"),
    "PhrasePenalty": _Feature("PhrasePenalty0"),
    "PhraseDictionaryMemory": _Feature("TranslationModel0", _TABLE | {"table-limit"}),
    "UnknownWordPenalty": _Feature("UnknownWordPenalty0"),
}
_LARGEST = 1_000_000  # of any setting or weight
#: Sections that hold one number: its type, and its least and greatest values.
_SETTINGS: dict[str, tuple[type, int, int]] = {
    "distortion-limit": (int, -_LARGEST, _LARGEST),
    "stack": (int, 1, _LARGEST),
    "beam-threshold": (float, 0, 1),
    "max-phrase-length": (int, 1, _LARGEST),
}
_TABLE_LIMIT = "ttable-limit"  # the section that held what `table-limit=` holds now
_FIXED = {"input-factors": "0", "mapping": "0 T 0", "search-algorithm": "0"}
_IGNORED = {"threads", "verbose"}
#: Moses's short names for sections.
_SHORT = {"dl": "distortion-limit", "s": "stack", "b": "beam-threshold", "v": "verbose"}
#: Words of a reordering model's `type` that make no difference to decoding.
_OPTIONAL_IN_TYPE = {"wbe", "phrase", "allff"}


def write_config(config: Config, path: Path, home: Path | None = None) -> None:
    """Write `config` with paths relative to `home`, by default the folder of `path`."""

    def located(file: Path) -> str:
        relative = os.path.relpath(file.resolve(), (home or path.parent).resolve())
        if re.search(r"[\s#]", relative):
            raise InputError(f"{FILE_NAME} can't hold a path with a space or # in it: {relative}")
        return f"path={relative}"

    factors = "input-factor=0 output-factor=0"
    features = [
        *("UnknownWordPenalty", "WordPenalty", "PhrasePenalty", "Distortion"),
        f"PhraseDictionaryMemory name=TranslationModel0 num-features={config.translation_scores} "
        f"{factors} table-limit={config.table_limit} {located(config.phrase_table)}",
        f"KENLM name=LM0 factor=0 {located(config.language_model)}",
    ]
    if table := config.reordering:
        features.append(
            f"LexicalReordering name=LexicalReordering0 num-features={2 * table.classes} "
            f"type={table.model}-bidirectional-fe-allff {factors} {located(table.path)}"
        )
        if table.default_scores:
            scores = format_default_scores(np.array(table.default_scores))
            features[-1] += f" default-scores={scores}"
    weights = config.by_feature(config.weight_vector)
    sections = {
        **_FIXED,
        **{name: getattr(config, name.replace("-", "_")) for name in _SETTINGS},
        "feature": "\n".join(features),
        "weight": "\n".join(map(format_feature, weights, weights.values(), strict=True)),
    }
    with writing_text(path) as file:
        file.writelines(f"[{name}]\n{text}\n\n" for name, text in sections.items())


class _Declared(NamedTuple):
    """A line of the [feature] section."""

    place: str
    options: dict[str, str]

    def require(self, option: str) -> str:
        if option not in self.options:
            raise InputError(f"{self.place}: {option}= is missing")
        return self.options[option]

    def file(self, folder: Path) -> Path:
        """Find the file that `path=` names or, as Moses does, its gzipped form."""
        path = folder / self.require("path")
        for found in path, Path(f"{path}.gz"):
            if os.path.isfile(found):  # noqa: PTH113 (`Path.is_file` raises on an overlong name)
                return found
        raise InputError(f"{self.place}: there is no file {path}")


def read_config(path: Path) -> Config:
    """Read a `moses.ini`, whose relative paths start from its own folder.

    Any section, feature or option that the decoder doesn't implement is refused.
    """
    settings: dict[str, Any] = {}
    features: dict[str, _Declared] = {}
    weights: dict[str, tuple[str, tuple[float, ...]]] = {}
    for place, section, line in _entries(path):
        if section == "feature":
            kind, declared = _read_feature(place, line)
            if features.setdefault(kind, declared) is not declared:
                raise InputError(f"{place}: a second {kind} feature is not supported")
        elif section == "weight":
            name, _, values = line.partition("=")
            if (name := name.strip()) in weights:
                raise InputError(f"{place}: {name} has weights already")
            weights[name] = place, tuple(_read_number(v, place, float) for v in values.split())
        elif section in _SETTINGS:
            if (name := section.replace("-", "_")) in settings:
                raise InputError(f"{place}: [{section}] has a value already")
            settings[name] = _read_number(line, place, *_SETTINGS[section])
        elif section == _TABLE_LIMIT:  # It has a line for each table.
            settings.setdefault("table_limit", _read_number(line, place, int, 0))
        elif section in _FIXED and re.sub("^T ", "0 T ", line) != _FIXED[section]:
            raise InputError(f"{place}: only `{_FIXED[section]}` is supported in [{section}]")
    for kind in ("PhraseDictionaryMemory", "KENLM"):
        if kind not in features:
            raise InputError(f"{path} has no {kind} feature")

    table, rules = features["PhraseDictionaryMemory"], features.get("LexicalReordering")
    if limit := table.options.get("table-limit"):
        settings["table_limit"] = _read_number(limit, table.place, int, 0)
    config = Config(
        table.file(path.parent),
        features["KENLM"].file(path.parent),
        _read_reordering(rules, path.parent) if rules else None,
        _read_number(table.require("num-features"), table.place, int, 1),
        **{"distortion_limit": -1, **settings},
    )
    return replace(config, weights=_match_weights(config, features, weights))


def _entries(path: Path) -> Iterator[tuple[str, str, str]]:
    """Yield (place, section, line) for each line that is not blank, a comment or a heading."""
    section = None
    for number, text in enumerate(read_lines(path), 1):
        place, line = f"{path}:{number}", " ".join(text.partition("#")[0].split())
        if heading := re.fullmatch(r"\[(.*)\]", line):
            section = _SHORT.get(heading[1], heading[1])
            if section not in {"feature", "weight", _TABLE_LIMIT, *_SETTINGS, *_FIXED, *_IGNORED}:
                raise InputError(f"{place}: the section [{section}] is not supported")
        elif line and section:
            yield place, section, line
        elif line:
            raise InputError(f"{place}: expected a section, such as [feature]")


def _read_feature(place: str, line: str) -> tuple[str, _Declared]:
    kind, *words = line.split()
    if kind not in _FEATURES:
        raise InputError(f"{place}: {kind} is not supported, only {', '.join(_FEATURES)}")
    options: dict[str, str] = {}
    for option, _, value in (word.partition("=") for word in words):
        is_known = option in ("name", "num-features", *_FEATURES[kind].options)
        if not is_known or (option.endswith("factor") and value != "0"):
            raise InputError(f"{place}: {kind} with {option}={value} is not supported")
        if option in options or not value:
            raise InputError(f"{place}: {option}= needs one value")
        options[option] = value
    return kind, _Declared(place, {"name": f"{kind}0"} | options)


def _read_number(
    text: str, place: str, kind: type, least: int = -_LARGEST, most: int = _LARGEST
) -> Any:
    value = parse_number(text, place, least, most)
    if kind(value) != value:
        raise InputError(f"{place}: {text!r} is not a whole number")
    return kind(value)


def _read_reordering(declared: _Declared, folder: Path) -> Reordering:
    """As in Moses, the words of the type come in any order, and `wbe` may be left out."""
    words = set((kind := declared.require("type")).split("-"))
    classes = "mslr" if "mslr" in words else "msd"
    if words - _OPTIONAL_IN_TYPE != {classes, "bidirectional", "fe"}:
        supported = ", ".join(f"{model}-bidirectional-fe" for model in MODELS)
        raise InputError(f"{declared.place}: type={kind} is not supported, only {supported}")
    model = "phrase-msd" if words >= {"phrase", "msd"} else f"wbe-{classes}"
    reordering = Reordering(model, declared.file(folder))
    if scores := declared.options.get("default-scores"):
        return reordering.with_default_scores(scores, declared.place)
    return reordering


def _match_weights(
    config: Config,
    features: dict[str, _Declared],
    given: dict[str, tuple[str, tuple[float, ...]]],
) -> dict[str, tuple[float, ...]]:
    """Key the weights by a `Config`'s names. A penalty that isn't declared weighs 0."""
    weights = {name: (0.0,) * size for name, size in config.sizes.items()}
    unused = dict(given)
    for kind, declared in features.items():
        theirs, ours = declared.options["name"], _FEATURES[kind].name
        place, values = unused.pop(theirs, (declared.place, ()))
        if not values and kind == "UnknownWordPenalty":
            values = (1.0,)
        size = config.sizes[ours]
        if (
            _read_number(declared.options.get("num-features", str(size)), declared.place, int)
            != size
        ):
            raise InputError(f"{declared.place}: this {kind} has num-features={size}")
        if len(values) != size:
            found = counted(len(values), "weight")
            raise InputError(f"{place}: {theirs} has {found}, and needs {size}")
        weights[ours] = values
    for name, (place, _) in unused.items():
        raise InputError(f"{place}: no feature is named {name}")
    return weights
