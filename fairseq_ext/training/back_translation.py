"""Makes training pairs from text in the target language alone (Sennrich et al., 2016)."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from fairseq_ext.corpus.monolingual import read_monolingual
from fairseq_ext.errors import counted
from fairseq_ext.formats.lines import stream_file
from fairseq_ext.formats.output import save_lines
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.text.sentences import split_sentences
from fairseq_ext.translation.translator import Translator


def read_sentences(paths: Sequence[Path], data: Path, encoding: str) -> list[str]:
    """Read each different sentence of the files, leaving out those that `data` holds out."""
    codec = TextCodec.load(data)
    lines = read_monolingual(paths, codec, encoding)
    sentences = (split_sentences(line, codec.target.language) for line in lines)
    return list(dict.fromkeys(sentence for own in sentences for sentence in own))


def write_sentences(paths: Sequence[Path], data: Path, encoding: str, out: Path) -> None:
    sentences = read_sentences(paths, data, encoding)
    save_lines(out, sentences)
    print(counted(len(sentences), "different sentence"))


def back_translate(reverse_model: Path, text: Path, out: Path) -> None:
    """Pair each line of `text` with the model's translation of it, and write them as JSON Lines."""
    translator = Translator.load(reverse_model)
    target, source = (language.tag for language in translator.languages)

    def pairs() -> Iterator[str]:
        for block in stream_file(text):
            for translation, line in zip(translator.translate(block), block, strict=True):
                yield json.dumps({source: translation, target: line}, ensure_ascii=False)

    save_lines(out, pairs())
