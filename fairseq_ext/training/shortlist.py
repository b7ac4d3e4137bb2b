"""The target pieces that CTranslate2 scores for a batch, by the source pieces in it."""

from collections import Counter
from pathlib import Path

from fairseq_ext.alignment.words import ibm1_table
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.formats.tables import sample
from fairseq_ext.storage import write_lines
from fairseq_ext.text.codec import SHORTLIST_FILE, SideCodec, TextCodec

_ALWAYS_LISTED = 2000  # of the most frequent target pieces
_PAIRS_TO_ALIGN = 50_000


def write_shortlist(codec: TextCodec, folder: Path) -> None:
    """`codec` is the data folder's."""
    rows = [(key, row) for key, row in _shortlist(codec).items() if row]
    write_lines(folder / SHORTLIST_FILE, (f"{key}\t{' '.join(sorted(row))}" for key, row in rows))


def _shortlist(codec: TextCodec) -> dict[str, set[str]]:
    """The target pieces that each source piece makes worth scoring; under "", those that always
    are."""
    sources, targets = _encode_corpus(codec, codec.source), _encode_corpus(codec, codec.target)
    counts = Counter(piece for pieces in targets for piece in pieces)
    listed = {piece: {piece} for piece in codec.source.vocabulary}
    listed[""] = {piece for piece, _ in counts.most_common(_ALWAYS_LISTED)}
    for piece, translations in ibm1_table(sources, targets).items():
        listed.setdefault(piece, set()).update(translations)
    for inherited in codec.folder.glob(SHORTLIST_FILE):
        for piece, _, pieces in (line.partition("\t") for line in read_lines(inherited)):
            listed.setdefault(piece, set()).update(pieces.split())
    return {piece: row & codec.target.vocabulary.keys() for piece, row in listed.items()}


def _encode_corpus(codec: TextCodec, side: SideCodec) -> list[list[str]]:
    paths = (codec.folder / f"{name}.{side.suffix}" for name in ("train", "synthetic"))
    lines = [line for path in paths if path.is_file() for line in read_lines(path)]
    return list(map(side.encode, sample(lines, _PAIRS_TO_ALIGN)))
