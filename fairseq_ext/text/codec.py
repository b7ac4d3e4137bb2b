"""The one description of how text becomes tokens and back.

`prepare` saves it beside the data and `export` copies it into the model folder, so
training, validation and translation can't disagree.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, get_type_hints

import regex

from fairseq_ext.errors import InputError, loading
from fairseq_ext.storage import read_entries, read_json, write_json
from fairseq_ext.text.languages import Language, get_language
from fairseq_ext.text.languages.chinese import Chinese, simplify
from fairseq_ext.text.placeholders import PLACEHOLDER, PLACEHOLDERS
from fairseq_ext.text.subwords import Subwords, join_pieces, read_codes
from fairseq_ext.text.tokens import Tokenizer, Unit, free_placeholders

_UNITS: dict[str, Unit] = {"word": "word", "word+bpe": "word", "char": "char", "char+bpe": "run"}
GRANULARITIES = list(_UNITS)

# fairseq's dictionaries begin with <s>, <pad>, </s> and <unk>, which their files leave out.
PAD, END_OF_SENTENCE, UNKNOWN, FIRST_TOKEN = 1, 2, 3, 4

MAX_PIECES = 1000  # fairseq's models have 1,024 positions.
#: A model's own pieces for placeholders. No text has such pieces, because `<` is escaped.
STAND_INS = tuple(f"<copy{number}>" for number in range(8))
STAND_IN_OF = dict(zip(PLACEHOLDERS, STAND_INS, strict=False))
STEMS_FILE = "stems.txt"

_FILE = "text.json"
_STAND_IN = regex.compile(r"<copy\d> ?")


@dataclass(frozen=True)
class Rules:
    """What is done to one side's text before BPE."""

    lang: str
    granularity: str
    segmenter: str | None = None
    lowercase: bool = False
    simplify: bool = False
    #: Whether files are named with the script too, as they must be if both sides share a code.
    script_in_names: bool = False

    def __post_init__(self) -> None:
        if self.granularity not in GRANULARITIES:
            raise InputError(f"granularity {self.granularity!r} is not one of {GRANULARITIES}")
        if self.segmenter not in (None, *self.language.segmenters):
            raise InputError(f"{self.segmenter} is not a segmenter for {self.lang}")

    @cached_property
    def language(self) -> Language:
        return get_language(self.lang)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.language, _UNITS[self.granularity], self.segmenter)

    @property
    def uses_bpe(self) -> bool:
        return self.granularity.endswith("+bpe")

    @property
    def suffix(self) -> str:
        """The name of this side in file names, and for fairseq."""
        return self.language.tag.replace("-", "_") if self.script_in_names else self.language.code

    @property
    def dictionary_file(self) -> str:
        return f"dict.{self.suffix}.txt"

    @property
    def codes_file(self) -> str:
        return f"bpe.{self.suffix}.codes"

    def normalize(self, line: str) -> str:
        line = self.language.normalize(line.lower() if self.lowercase else line)
        if self.simplify and isinstance(self.language, Chinese):
            return simplify(line)
        return line

    def join(self, pieces: str) -> str:
        """The text that these pieces spell, given with spaces between them."""
        return self.tokenizer.join(join_pieces(pieces)).strip(" ")

    def words(self, line: str) -> list[str]:
        """A normalised line's words as they are written, whatever the granularity."""
        words = map(self._word_tokenizer.join, self._word_tokenizer.split(line))
        return [word for word in words if word.strip()]

    @cached_property
    def _word_tokenizer(self) -> Tokenizer:
        return Tokenizer(self.language, "word", self.segmenter)


class SideCodec:
    """Raw text to pieces and back, for one language."""

    def __init__(self, rules: Rules, folder: Path) -> None:
        self.rules = rules
        self.language = rules.language
        self.suffix = rules.suffix
        self.files = [folder / rules.dictionary_file]
        self._subwords = None
        if rules.uses_bpe:
            self._subwords = Subwords(read_codes(folder / rules.codes_file), self.vocabulary)
            self.files.append(folder / rules.codes_file)

    def encode(self, line: str) -> list[str]:
        """Cut raw text into pieces. A placeholder is a word, and stays its own piece."""
        words = self.rules.tokenizer.split(self.rules.normalize(line))
        if PLACEHOLDER.search(line):
            words = free_placeholders(words)
        return [piece for word in words for piece in self.split(word)]

    def split(self, word: str) -> list[str]:
        return self._subwords.split(word) if self._subwords else [word]

    def decode(self, pieces: str) -> str:
        """Undo `encode`, given its pieces with spaces between them. Stand-ins are left out."""
        return self.rules.join(_STAND_IN.sub("", pieces) if "<" in pieces else pieces)

    def numbers(self, pieces: Iterable[str]) -> list[int]:
        """Number the pieces as fairseq's dictionary does, and append the end of the sentence."""
        return [*(self._numbers.get(piece, UNKNOWN) for piece in pieces), END_OF_SENTENCE]

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        """How often each piece stood in the corpus, in the dictionary's order."""
        with loading(str(self.files[0])):
            return {
                piece: int(count) for piece, count in map(str.split, read_entries(self.files[0]))
            }

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {piece: number for number, piece in enumerate(self.vocabulary, FIRST_TOKEN)}


@dataclass(frozen=True)
class Lengths:
    """What the corpus says about sentence lengths, in pieces."""

    longest_source: int
    target_per_source: float
    #: In a model folder, the length penalty to search with.
    penalty: float = 1.0

    @property
    def limit(self) -> tuple[float, int]:
        """a and b, such that a translation ends by a · its source's length + b."""
        return 2 * self.target_per_source, 15


@dataclass(frozen=True)
class TextCodec:
    folder: Path
    source: SideCodec
    target: SideCodec
    lengths: Lengths

    @staticmethod
    def save(folder: Path, source: Rules, target: Rules, lengths: Lengths) -> None:
        parts = {"source": asdict(source), "target": asdict(target), "lengths": asdict(lengths)}
        write_json(folder / _FILE, parts)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = read_json(folder / _FILE)
        try:
            source, target = (_restore(Rules, stored[side]) for side in ("source", "target"))
            lengths = _restore(Lengths, stored["lengths"])
        except (AttributeError, KeyError, TypeError) as error:
            raise InputError(f"{folder / _FILE} is damaged: {error}") from None
        return cls(folder, SideCodec(source, folder), SideCodec(target, folder), lengths)

    def turned(self) -> Self:
        """Return the codec for the opposite direction."""
        longest, ratio = self.lengths.longest_source, self.lengths.target_per_source
        lengths = Lengths(round(longest * ratio), round(1 / ratio, 3))
        return type(self)(self.folder, self.target, self.source, lengths)

    @property
    def direction(self) -> tuple[str, str]:
        return self.source.language.tag, self.target.language.tag

    def text_file(self, split: str, side: SideCodec) -> Path:
        """The normalised text of one side of a split, in a data folder."""
        return self.folder / f"{split}.{side.suffix}"

    def dataset(self, split: str, side: SideCodec) -> Path:
        """The prefix of fairseq's binary files."""
        pair = f"{self.source.suffix}-{self.target.suffix}"
        return self.folder / f"{split}.{pair}.{side.suffix}"

    @property
    def copies(self) -> bool:
        """Whether models of this data learn the stand-ins."""
        return STAND_INS[0] in self.source.vocabulary

    @property
    def files(self) -> list[Path]:
        """All that translating needs."""
        stems = [self.folder / STEMS_FILE] if self.copies else []
        return [self.folder / _FILE, *self.source.files, *self.target.files, *stems]


def _restore[Stored](kind: type[Stored], stored: dict[str, Any]) -> Stored:
    """Build a dataclass from JSON, checking each type. Fields that it no longer has are skipped."""
    types = get_type_hints(kind)
    values = {name: value for name, value in stored.items() if name in types}
    for name, value in values.items():
        if not isinstance(value, int | float if types[name] is float else types[name]):
            raise TypeError(f"{name} can't be {value!r}")
        if types[name] in (int, float) and not (
            abs(value) < 1e6 if name == "penalty" else 0 < value < 1e6
        ):
            raise TypeError(f"{name} can't be {value!r}")
    return kind(**values)
