"""Chinese: characters by default, or jieba's words."""

import logging
import warnings
from collections.abc import Callable
from functools import cache

import regex

from fairseq_ext.text.languages.base import MARKS, Language, Segmenter
from fairseq_ext.text.numbers import Numerals, number_words

# Taiwan writes 著 for the particle 着 too. These are the words in which it means "write" or "show".
_PARTICLE_ZHE = regex.compile(
    "(?<=意味)著|(?<![显卓昭土巨编专译遗拙]|(?<![签署排报提命])名|(?<![还复])原|(?<![讨议争谈评辩])论|微知)著"
    "(?!名(?![字片单牌])|作(?![业用为品家])|[称述录者]|书立说|有《)"
)
# A full stop typed for the dot in a foreign name, between characters that mostly stand for sounds.
_SOUNDS = (
    "[克斯特尔爾德姆娜莉丽麗妮尼逊遜森翰曼伦倫瑞茨兹茲迪蒂卡莱萊洛诺諾奥奧莎乔喬杰傑格布罗羅普]"
)
_NAME_DOT = regex.compile(rf"(?<={_SOUNDS})[.．](?=(?![我你他她它这那])\p{{Han}}?{_SOUNDS})")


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
def _converter(name: str) -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC(name).convert


def simplify(text: str) -> str:
    """Convert traditional characters to simplified ones."""
    text = _converter("t2s")(text)
    return _PARTICLE_ZHE.sub("着", text) if "著" in text else text


def with_name_dots(text: str) -> str:
    """Respell 雅克.格斯特 as 雅克·格斯特."""
    return _NAME_DOT.sub("·", text)


def make_traditional(text: str) -> str:
    return _converter("s2tw")(simplify(text))


class Chinese(Language):
    spaced = False
    scripts = ("Han",)
    segmenters = {"rjieba": _rjieba, "jieba": _jieba}
    # Bounded, because jieba is quadratic in a run of characters that form no known word.
    segmented_run = rf"(?:\p{{Han}}[{MARKS}]*){{1,2000}}"
    sentence_separator = ""
    comma, colon, full_stop = "，", "：", "。"
    non_final = _NAME_DOT.pattern
    numerals = Numerals(
        number_words(
            """0 零 〇, 1 一, 2 二 两 兩 俩, 3 三, 4 四, 5 五, 6 六, 7 七, 8 八, 9 九, 10 十,
            100 百, 1e3 千, 1e4 万 萬, 1e8 亿 億, 1e12 万亿"""
        ),
        script="Han",
        written_scales=("万亿", "亿", "万"),
        links=("点", "點", "到", "至", "几", "多", "分之"),
        range_links=("到", "至"),
        over=("多", "余", "餘"),
        omits_last_scale=True,
        false_friends="千[米克瓦卡焦伏赫]|百[分科货姓度]|万[一圣能岁]",
        space="",
        decimal_marks=".",
        group_mark=",",
    )
    default_granularity = "char+bpe"
    date_marks = "年月日"
    bleu_tokenizer = "zh"
