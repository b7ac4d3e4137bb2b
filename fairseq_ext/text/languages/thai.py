"""Thai: no spaces between words, and a space where a sentence or clause ends."""

from functools import cache, partial
from importlib.metadata import distribution

import regex

from fairseq_ext.text.languages.base import MARKS, Language, Segmenter

# Sara am typed as nikhahit and sara aa, or before the tone mark that it should follow.
_SPLIT_SARA_AM = regex.compile("\u0e4d([\u0e48-\u0e4b]*)\u0e32")
_EARLY_SARA_AM = regex.compile("(?<=[\u0e01-\u0e2e])\u0e33([\u0e48-\u0e4b]+)")
_LETTERS = "\u0e01-\u0e30\u0e32\u0e40-\u0e46"


@cache
def _nlpo3() -> Segmenter:
    import nlpo3

    words = distribution("pythainlp").locate_file("pythainlp/corpus/words_th.txt")
    nlpo3.load_dict(str(words), __name__)
    # Never `safe=True`: it corrupts lines of 140 characters or more.
    return partial(nlpo3.segment, dict_name=__name__)


@cache
def _pythainlp() -> Segmenter:
    from pythainlp.tokenize.newmm import segment

    return segment


class Thai(Language):
    spaced = False
    scripts = ("Thai",)
    segmenters = {"nlpo3": _nlpo3, "pythainlp": _pythainlp}
    # Bounded, because dictionary matching is quadratic in a run's length at worst.
    segmented_run = rf"(?:[{_LETTERS}][{MARKS}]*){{1,500}}"
    bleu_tokenizer = "nlpo3"

    def repair(self, line: str) -> str:
        line = _EARLY_SARA_AM.sub("\\1\u0e33", _SPLIT_SARA_AM.sub("\\1\u0e33", line))
        return line.replace("\u0e40\u0e40", "\u0e41")  # two sara e for one sara ae
