"""Languages, found by their codes as people type them."""

import re

from fairseq_ext.errors import InputError
from fairseq_ext.text.languages.base import SCRIPTS, Language
from fairseq_ext.text.languages.chinese import Chinese
from fairseq_ext.text.languages.european import English, German
from fairseq_ext.text.languages.mongolian import Mongolian
from fairseq_ext.text.languages.thai import Thai
from fairseq_ext.text.languages.uyghur import Uyghur

__all__ = ["SEGMENTERS", "Language", "canonical_code", "get_language"]


class _UnspacedWithoutSegmenter(Language):
    """The default rules lose nothing in these, but BLEU must not count clauses as words."""

    bleu_tokenizer = "char"


_LANGUAGES: dict[str, type[Language]] = {
    "zh": Chinese,
    "th": Thai,
    "mn": Mongolian,
    "ug": Uyghur,
    "en": English,
    "de": German,
    **dict.fromkeys(["ja", "km", "lo", "my", "bo", "yue"], _UnspacedWithoutSegmenter),
}
_OTHER_NAMES = {
    "zh": "zho chi cmn cn chinese 中文 汉语",
    "th": "tha thai ไทย 泰文 泰语",
    "mn": "mon khk mvf mongolian монгол 蒙文 蒙语 蒙古文 蒙古语",
    "ug": "uig uy uyghur uighur ئۇيغۇرچە 维文 维语 维吾尔文 维吾尔语",
    "en": "eng english 英文 英语",
    "de": "deu ger german deutsch 德文 德语",
    "ja": "jpn japanese",
    "km": "khm khmer",
    "lo": "lao",
    "my": "mya bur burmese",
    "bo": "bod tib tibetan",
}
_CODES = {name: code for code, names in _OTHER_NAMES.items() for name in names.split()}

SEGMENTERS = [name for language in _LANGUAGES.values() for name in language.segmenters]


def _subtags(name: str) -> list[str]:
    return re.split("[-_]", name.strip().lower())


def canonical_code(name: str) -> str:
    """`zh` for `ZH`, `zh-CN`, `zho_Hans` or `Chinese`; an unknown code stays, in lower case."""
    first = _subtags(name)[0]
    return _CODES.get(first, first)


def get_language(name: str) -> Language:
    """The rules for a language. A script subtag, as in `ug-Latn`, sets the script expected."""
    code = canonical_code(name)
    if not re.fullmatch("[a-z][a-z0-9]{1,15}", code):
        raise InputError(f"{name!r} is not a language code, such as zh, th, mn, ug or en")
    script = next((tag for tag in map(str.title, _subtags(name)[1:]) if tag in SCRIPTS), None)
    return _LANGUAGES.get(code, Language)(code, script)
