"""Names a server's languages for clients, and picks the direction that a request asks for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from fairseq_ext.errors import InputError
from fairseq_ext.server.directions import Direction
from fairseq_ext.server.schemas import Detection, LanguageInfo
from fairseq_ext.text.languages import Language, get_language

AUTO = "auto"
_NAMES = {
    "zh": "Chinese", "th": "Thai", "mn": "Mongolian", "ug": "Uyghur", "en": "English",
    "de": "German", "mn-Cyrl": "Mongolian (Cyrillic)", "mn-Mong": "Mongolian (traditional)",
}  # fmt: skip
_SAMPLE = 1000  # characters that a language is guessed from
_named = lru_cache(256)(get_language)


class Catalogue:
    def __init__(self, directions: Sequence[Direction]) -> None:
        self.directions = directions
        sides = [side for each in directions for side in (each.source, each.target)]
        self._languages = list({language.tag: language for language in sides}.values())
        self._codes = Counter(language.code for language in self._languages)

    def code(self, language: Language) -> str:
        """Give the plain code that clients expect, unless two scripts must be told apart."""
        return language.code if self._codes[language.code] == 1 else language.tag

    def describe(self) -> list[LanguageInfo]:
        return [
            LanguageInfo(
                code=self.code(language),
                tag=language.tag,
                name=_NAMES.get(language.tag) or _NAMES.get(language.code, language.tag),
                targets=[
                    self.code(each.target)
                    for each in self.directions
                    if each.source.tag == language.tag
                ],
            )
            for language in self._languages
        ]

    def choose(self, source: str, target: str, text: str) -> Direction:
        """Find the model for a request. The text decides if `source` fits several."""
        found = [
            each
            for each in self.directions
            if each.target.matches(_named(target))
            and (source == AUTO or each.source.matches(_named(source)))
        ]
        if not found:
            offered = (f"{self.code(d.source)} to {self.code(d.target)}" for d in self.directions)
            raise InputError(
                f"{source} to {target} is not supported; this server has {', '.join(offered)}"
            )
        if len(found) == 1:
            return found[0]
        return max(found, key=lambda direction: _score(text, direction.source))

    def detect(self, text: str, among: Iterable[Language] = ()) -> list[Detection]:
        """Rank languages, by default all that are served, by the share of text in their script."""
        scores = {language: _score(text, language) for language in among or self._languages}
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        return [
            Detection(language=self.code(language), confidence=round(100 * scores[language][0]))
            for language in ranked
            if scores[language][0] or language is ranked[0]
        ]


def _score(text: str, language: Language) -> tuple[float, float]:
    """Give the share of the text that is in the language's script, and a tie-breaker."""
    own = total = 0
    for letter, count in Counter(filter(str.isalpha, text[:_SAMPLE])).items():
        # Names and code are in Latin letters in any language, and a Han character is a syllable.
        weight = count * (1 if letter.isascii() else 8 if letter >= "\u3400" else 4)
        total += weight
        own += 0 if language.is_wrong_script(letter) else weight
    return own / max(total, 1), language.likeness([text[:_SAMPLE]])
