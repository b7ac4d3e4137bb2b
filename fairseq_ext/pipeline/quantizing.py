"""A Transformer checkpoint to CTranslate2's files: int8 weights, and a lexical shortlist."""

from argparse import Namespace
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fairseq_ext.text.alignment import ibm1_table
from fairseq_ext.text.codec import SHORTLIST_FILE, SideCodec, TextCodec
from fairseq_ext.text.files import read_lines, write_lines
from fairseq_ext.text.tables import sample

_ALWAYS_LISTED = 1000  # of the most frequent target pieces
_PAIRS_TO_ALIGN = 50_000


def can_run(settings: Any) -> bool:
    """Whether CTranslate2 has the model that these settings of a checkpoint describe."""
    if not isinstance(settings, Namespace):
        return False
    alike = ("normalize_before", "attention_heads", "embed_dim")
    return (
        settings.arch in ("lowres_transformer", "transformer")
        and settings.activation_fn in ("relu", "gelu")
        and all(vars(settings)[f"encoder_{n}"] == vars(settings)[f"decoder_{n}"] for n in alike)
        and settings.decoder_input_dim == settings.decoder_output_dim == settings.decoder_embed_dim
        and min(settings.max_source_positions, settings.max_target_positions) >= 1024
        and not settings.no_token_positional_embeddings
        and not (settings.no_cross_attention or settings.cross_self_attention)
        and not settings.adaptive_softmax_cutoff
    )


def write_quantized(checkpoint: Path, codec: TextCodec, folder: Path) -> None:
    """`codec` is the data folder's."""
    from ctranslate2.converters import FairseqConverter

    with TemporaryDirectory(dir=folder) as scratch:
        converter = FairseqConverter(str(checkpoint), str(codec.folder))
        converted = Path(converter.convert(f"{scratch}/converted", quantization="int8"))
        for path in list(converted.iterdir()):
            path.replace(folder / path.name)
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
    paths = (codec.folder / f"{name}.{side.language.code}" for name in ("train", "synthetic"))
    lines = [line for path in paths if path.is_file() for line in read_lines(path)]
    return list(map(side.encode, sample(lines, _PAIRS_TO_ALIGN)))
