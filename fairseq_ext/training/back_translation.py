"""Training pairs from text in the target language alone (Sennrich et al., 2016)."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from fairseq_ext.corpus.monolingual import read_monolingual
from fairseq_ext.formats.lines import stream_file
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.text.sentences import split_sentences
from fairseq_ext.translation.translator import Translator


def read_sentences(paths: Sequence[Path], data: Path, encoding: str) -> list[str]:
    codec = TextCodec.load(data)
    lines = read_monolingual(paths, codec, encoding)
    return list(
        dict.fromkeys(
            sentence for line in lines for sentence in split_sentences(line, codec.target.language)
        )
    )


def back_translate(reverse_model: Path, text: Path, data: Path) -> Iterator[str]:
    """JSON Lines. `text` has a sentence on each line, in the target language of `data`."""
    codec = TextCodec.load(data)
    translator = Translator.load(reverse_model)
    for block in stream_file(text):
        for source, target in zip(translator.translate(block), block, strict=True):
            pair = {codec.source.language.code: source, codec.target.language.code: target}
            yield json.dumps(pair, ensure_ascii=False)
