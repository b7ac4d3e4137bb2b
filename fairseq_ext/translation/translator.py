"""Raw text in, raw text out."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol, Self

from fairseq_ext.errors import InputError
from fairseq_ext.storage import check_folder
from fairseq_ext.text.codec import Pieces, TextCodec
from fairseq_ext.text.sentences import has_words, split_to_fit
from fairseq_ext.translation.copying import Copier


class Engine(Protocol):
    codec: TextCodec

    def search(self, sentences: list[Pieces], beam: int, lenpen: float) -> list[list[str]]:
        """From each sentence's pieces to those of its translation."""


class Translator:
    """Translates with a model folder from `fairseq-ext export` or a recipe.

    >>> Translator.load("runs/demo/model").translate(["We do not want to write letters today."])
    ['我们今天不想写信。']
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._copier = Copier(engine.codec) if engine.codec.copies else None
        self.languages = engine.codec.source.language, engine.codec.target.language

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], device: str | None = None, exact: bool = False
    ) -> Self:
        """`device` is a torch device; by default a GPU if there is one.

        On a CPU a Transformer runs in int8 with a shortlist, unless `exact`.
        """
        folder = Path(path)
        check_folder(folder, "model")  # before the seconds that torch takes to import
        if (folder / "moses.ini").is_file():
            from fairseq_ext.translation.engines.phrase_search import PhraseModel

            return cls(PhraseModel(folder))
        from fairseq_ext.translation.engines import int8_search as quantized_model

        if not exact and quantized_model.suits(folder, device):
            return cls(quantized_model.QuantizedModel(folder))
        from fairseq_ext.translation.engines.fairseq_search import NeuralModel

        return cls(NeuralModel(folder, device))

    def translate(
        self, lines: Iterable[str], beam: int = 4, lenpen: float | None = None
    ) -> list[str]:
        """One translation for each line, in order. One with no letter or digit is copied.

        A line is translated sentence by sentence, unless the corpus had many like it.
        `lenpen` is by default the one that the model was exported with.
        """
        if isinstance(lines, str):
            raise TypeError("translate takes a list of lines, not one string")
        if beam < 1:
            raise InputError(f"the beam size must be at least 1, not {beam}")
        codec = self._engine.codec
        lenpen = codec.lengths.penalty if lenpen is None else lenpen
        lines = list(map(codec.source.language.normalize, lines))
        parts = [
            split_to_fit(line, codec.source, codec.lengths) if has_words(line) else []
            for line in lines
        ]
        distinct = list(dict.fromkeys(tuple(part) for line in parts for part in line))
        texts = (codec.target.decode(" ".join(p)) for p in self._search(distinct, beam, lenpen))
        found = dict(zip(distinct, texts, strict=True))
        between = codec.target.language.sentence_separator
        return [
            between.join(found[tuple(part)] for part in its_parts) if its_parts else line
            for line, its_parts in zip(lines, parts, strict=True)
        ]

    def _search(self, sentences: list[Pieces], beam: int, lenpen: float) -> list[list[str]]:
        if not self._copier:
            return self._engine.search(sentences, beam, lenpen)
        masked = list(map(self._copier.hide, sentences))
        found = self._engine.search([shown for shown, _ in masked], beam, lenpen)
        return list(map(self._copier.restore, found, (hidden for _, hidden in masked)))
