"""Text to a pretrained translator's pieces and back. Nothing here imports torch."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path

import regex

from fairseq_ext.errors import loading
from fairseq_ext.pretrained.language_codes import CODE
from fairseq_ext.pretrained.origin import Origin
from fairseq_ext.text.codec import Rules, SideCodec, TextCodec

WORD_START = "▁"
#: A tokeniser is stored as one file for both sides, or as SentencePiece's model for each.
JOINT_TOKENIZER, SIDE_TOKENIZERS = "tokenizer.json", ("source.spm", "target.spm")
BYTE = regex.compile("<0x([0-9A-F]{2})>")

_MARK = regex.compile(r"▁?<[\w/|]+>|madeupword\d+")
# SentencePiece would turn the space that attaches a Mongolian suffix into an ordinary one.
_SUFFIX_SPACE, _ITS_SUBSTITUTE = "\u202f", "\U0010fffd"
# It also folds Chinese punctuation into ASCII, so models write that.
_FOLDED = regex.compile(r"(?<=[\p{Han}”》])[,!?:;()]+ ?| ?[,!?:;()]+ ?(?=[\p{Han}“《])")
_FULL_WIDTH = str.maketrans(",!?:;()", "，！？：；（）", " ")


def is_text(piece: str) -> bool:
    """Whether a piece spells text, unlike a language code or a mark such as `</s>`."""
    return bool(BYTE.fullmatch(piece)) or not (_MARK.fullmatch(piece) or CODE.fullmatch(piece))


def open_splitter(path: Path) -> Callable[[str], list[str]]:
    """Load a model's own tokeniser. What it doesn't know comes out as text, not as `<unk>`."""
    with loading(str(path)):
        if path.name == JOINT_TOKENIZER:
            return _JsonTokenizer(path).split
        import sentencepiece

        model = sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())
        return lambda text: model.encode(text, out_type=str)


class _JsonTokenizer:
    def __init__(self, path: Path) -> None:
        import tokenizers

        whole = tokenizers.Tokenizer.from_file(str(path))
        self._normalizer, self._words = whole.normalizer, whole.pre_tokenizer
        self._model, self._unknown = whole.model, whole.token_to_id("<unk>")
        self._split_word = lru_cache(1 << 16)(self._pieces)

    def split(self, text: str) -> list[str]:
        text = self._normalizer.normalize_str(text) if self._normalizer else text
        words = self._words.pre_tokenize_str(text) if self._words else [(text, None)]
        return [piece for word, _ in words for piece in self._split_word(word)]

    def _pieces(self, word: str) -> list[str]:
        spelt = word.encode()
        return [
            spelt[slice(*token.offsets)].decode() if token.id == self._unknown else token.value
            for token in self._model.tokenize(word)
        ]


class PretrainedSide(SideCodec):
    """Cuts text as the model's own tokeniser does, and spells what our vocabulary lacks in
    shorter pieces. That covers both the pieces that were cut and the characters that were added."""

    def __init__(
        self, rules: Rules, folder: Path, split: Callable[[str], list[str]], prefix: list[str]
    ) -> None:
        super().__init__(rules, folder)
        self.prefix = prefix
        self._split = split

    def encode(self, line: str) -> list[str]:
        return [*self.prefix, *self.split(self.rules.normalize(line))]

    def split(self, word: str) -> list[str]:
        return [
            part
            for piece in self._split(word.replace(_SUFFIX_SPACE, _ITS_SUBSTITUTE))
            for part in ([piece] if piece in self.text_pieces else self._respell(piece))
        ]

    def decode(self, pieces: str) -> str:
        own = pieces.split()
        if own[: len(self.prefix)] == self.prefix:
            del own[: len(self.prefix)]
        spelt = b"".join(
            bytes.fromhex(byte[1]) if (byte := BYTE.fullmatch(piece)) else piece.encode()
            for piece in own
            if piece in self.text_pieces or is_text(piece)
        )
        text = spelt.decode(errors="ignore").replace(WORD_START, " ")
        if "Han" in self.language.scripts:
            text = _FOLDED.sub(lambda marks: marks[0].translate(_FULL_WIDTH), text)
        return self.rules.normalize(text.replace(_ITS_SUBSTITUTE, _SUFFIX_SPACE))

    def is_whole(self, word: str) -> bool:
        """Whether the model reads a word in the pieces that it was trained on, or was taught."""
        pieces = self._split(word.replace(_SUFFIX_SPACE, _ITS_SUBSTITUTE))
        taught = not self.language.is_wrong_script(word) and self.split(word)
        return self.text_pieces.issuperset(taught or pieces)

    @cached_property
    def text_pieces(self) -> frozenset[str]:
        return frozenset(filter(is_text, self.vocabulary))

    def _respell(self, piece: str) -> Iterator[str]:
        """Take the longest known beginning each time, or else one unknown character."""
        while piece:
            ends = range(min(len(piece), 16), 1, -1)
            end = next((end for end in ends if piece[:end] in self.text_pieces), 1)
            yield piece[:end].strip() or WORD_START
            piece = piece[end:]


def tokenizer_files(folder: Path) -> list[Path]:
    """The source's tokeniser and the target's, which may be one file."""
    joint = folder / JOINT_TOKENIZER
    return [joint, joint] if joint.is_file() else [folder / name for name in SIDE_TOKENIZERS]


def load_codec(folder: Path) -> TextCodec:
    """Open the text files of a pretrained translator's model folder or data folder.

    Only the source side adds its prefix. The target's is forced by whatever runs the decoder.
    """
    plain, paths = TextCodec.load(folder), tokenizer_files(folder)
    splitters = {path: open_splitter(path) for path in set(paths)}
    prefix = Origin.load(folder).source_prefix
    source = PretrainedSide(plain.source.rules, folder, splitters[paths[0]], prefix)
    target = PretrainedSide(plain.target.rules, folder, splitters[paths[1]], [])
    return TextCodec(folder, source, target, plain.lengths)


def text_files(codec: TextCodec) -> list[Path]:
    """All that a pretrained translator needs besides its weights."""
    return [*codec.files, *set(tokenizer_files(codec.folder)), *Origin.files(codec.folder)]
