"""Prints a synthetic English-Chinese corpus as TSV: a toy grammar, written by a language model.

It exists to show the tools working in a minute. Scores on it say nothing about real text.
"""

import random
import sys
from collections.abc import Iterator
from itertools import product

PEOPLE = {
    "I": "我",
    "you": "你",
    "we": "我们",
    "they": "他们",
    "he": "他",
    "she": "她",
    "Tom": "汤姆",
    "Mary": "玛丽",
    "my teacher": "我的老师",
    "your friend": "你的朋友",
}
ACTIVITIES = {
    ("drink", "喝"): {"tea": "茶", "coffee": "咖啡", "milk": "牛奶"},
    ("eat", "吃"): {"rice": "米饭", "noodles": "面条", "apples": "苹果"},
    ("read", "读"): {"books": "书", "novels": "小说"},
    ("learn", "学"): {"Thai": "泰语", "Mongolian": "蒙古语", "Uyghur": "维吾尔语"},
    ("write", "写"): {"letters": "信", "poems": "诗"},
}
PLACES = {"": "", " at home": "在家", " at school": "在学校", " in the park": "在公园"}
TIMES = {" today": "今天", " tomorrow": "明天", " on Sunday": "星期天"}

#: Left out of the corpus, so that the demo can translate sentences it has never seen.
UNSEEN = {
    "Mary will learn Thai at school tomorrow.": "玛丽明天会在学校学泰语。",
    "Does your friend like to drink tea in the park?": "你的朋友喜欢在公园喝茶吗？",
    "We do not want to write letters today.": "我们今天不想写信。",
}


def sentence_pairs() -> Iterator[tuple[str, str]]:
    activities = [
        (f"{verb} {thing}", verb_zh + thing_zh)
        for (verb, verb_zh), things in ACTIVITIES.items()
        for thing, thing_zh in things.items()
    ]
    for (who, who_zh), (what, what_zh), (where, where_zh) in product(
        PEOPLE.items(), activities, PLACES.items()
    ):
        s, do = ("", "do") if who in ("I", "you", "we", "they") else ("s", "does")
        subject = who[0].upper() + who[1:]
        act, act_zh = what + where, where_zh + what_zh
        yield f"{subject} like{s} to {act}.", f"{who_zh}喜欢{act_zh}。"
        yield f"{do.title()} {who} like to {act}?", f"{who_zh}喜欢{act_zh}吗？"
        for when, when_zh in TIMES.items():
            yield f"{subject} will {act}{when}.", f"{who_zh}{when_zh}会{act_zh}。"
            yield f"{subject} {do} not want to {act}{when}.", f"{who_zh}{when_zh}不想{act_zh}。"


def corpus(size: int = 3000) -> list[tuple[str, str]]:
    pairs = [pair for pair in sentence_pairs() if pair[0] not in UNSEEN]
    return random.Random(1).sample(pairs, size)


if __name__ == "__main__":
    pairs = UNSEEN.items() if sys.argv[1:] == ["--unseen"] else corpus()
    sys.stdout.buffer.write("".join(f"{en}\t{zh}\n" for en, zh in pairs).encode())
