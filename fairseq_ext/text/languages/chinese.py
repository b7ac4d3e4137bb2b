"""Chinese: characters by default, or jieba's words."""

import logging
import warnings
from collections.abc import Callable
from functools import cache

from fairseq_ext.text.languages.base import MARKS, Language, Segmenter


@cache
def _rjieba() -> Segmenter:
    import rjieba

    return rjieba.cut


@cache
def _jieba() -> Segmenter:
    with warnings.catch_warnings(action="ignore"):
        import jieba

    jieba.setLogLevel(logging.WARNING)
    # Built in memory: left to itself, jieba loads a cache from the shared temporary
    # folder, which any user of the machine can write.
    tokenizer = jieba.Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer.lcut


@cache
def simplifier() -> Callable[[str], str]:
    """OpenCC's conversion from traditional characters to simplified ones."""
    import opencc

    return opencc.OpenCC("t2s").convert


class Chinese(Language):
    spaced = False
    scripts = ("Han",)
    segmenters = {"rjieba": _rjieba, "jieba": _jieba}
    # Bounded, because jieba is quadratic in a run of characters that form no known word.
    segmented_run = rf"(?:\p{{Han}}[{MARKS}]*){{1,2000}}"
    sentence_separator = ""
    default_granularity = "char+bpe"
    bleu_tokenizer = "zh"
