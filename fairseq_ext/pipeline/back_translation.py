"""Training pairs from text in the target language alone (Sennrich et al., 2016)."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.pipeline.translator import Translator
from fairseq_ext.text.codec import Rules, TextCodec
from fairseq_ext.text.files import read_lines, stream_file
from fairseq_ext.text.sentences import has_words, split_sentences


def read_sentences(paths: Sequence[Path], rules: Rules, encoding: str) -> list[str]:
    """Each once, normalised, without those in another script."""
    sentences: list[str] = []
    for path in paths:
        lines = map(rules.normalize, read_lines(path, encoding))
        found = [part for line in lines if has_words(line) for part in split_sentences(line)]
        usable = [sentence for sentence in found if not rules.language.is_wrong_script(sentence)]
        if 2 * len(usable) <= len(found):
            raise InputError(f"{path} should hold text in the target language, {rules.lang}")
        sentences += usable
    return list(dict.fromkeys(sentences))


def back_translate(reverse_model: Path, text: Path, data: Path) -> Iterator[str]:
    """JSON Lines. `text` has a sentence on each line, in the target language of `data`."""
    codec = TextCodec.load(data)
    translator = Translator.load(reverse_model)
    for block in stream_file(text):
        for source, target in zip(translator.translate(block), block, strict=True):
            pair = {codec.source.language.code: source, codec.target.language.code: target}
            yield json.dumps(pair, ensure_ascii=False)
