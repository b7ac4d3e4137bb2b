import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_ext.text.spans import find_spans, is_positional

SPANS = {
    "address": """https://example.org/a_(b)?c=1&d=2#e www.example.co.th help@example.org example.org
        notes.txt README.TXT src/main.py /usr/local/bin ~/notes C:\\Users\\me .gitignore *.txt""",
    "placeholder": """%s %d %1$s %.2f %lu %lc %(name)s %%(field)s %1 %PRODUCTNAME %name%
        {} {0} {name} {{user}} ${HOME} $(ARG1) $HOME {n,plural,one{#}other{#}}""",
    "number": """7 -17 1,250 3.5 .5 15% $3.50 €5 25°C 5km 12:30 1987-10-03 1/2/2024 1.2.3 555-0100
        5-10% 21st 1990s ๑,๒๕๐ ３．５""",
    "code": """`a+b` <code>x</code> foo() snake_case --help -s @someone C++ Ctrl+S A380 v1.2
        COVID-19 matplotlib.pyplot""",
    "tag": "<b> </b> <x/> [b] <1>",
    "break": "<br> <br/> </td> \\n",
    "entity": "&amp; &#160; &#x1F600;",
    "symbol": "😀 👨‍👩‍👧 🇹🇭 © :) \ufdd0 \ufffc",
}


@pytest.mark.parametrize("frame", ["Take {} with you.", "Take {}.", "(see {})", "请看 {} 吧。"])
def test_each_span_is_found_whole(frame):
    for kind, spans in SPANS.items():
        for span in spans.split():
            if span == ":)" and " {} " not in frame:
                continue
            line = frame.replace("{}", span)
            assert [(line[a:b], found) for a, b, found in find_spans(line)] == [(span, kind)]


@pytest.mark.parametrize(
    ("line", "spans"),
    [
        ("请访问https://example.org/a了解。", ["https://example.org/a"]),
        ("See https://zh.wikipedia.org/wiki/北京, please.", ["https://zh.wikipedia.org/wiki/北京"]),
        ("ส่งไปที่help@example.orgนะ", ["help@example.org"]),
        ("Call +66 81 234 5678 or (555) 123-4567.", ["+66 81 234 5678", "(555) 123-4567"]),
        ("It holds 1 000 000 files, or 10 GB.", ["1 000 000", "10 GB"]),
        ('Read <a href="a>b">it</a>.', ['<a href="a>b">', "</a>"]),
        ("Read [it](http://a.org/b) _very well_.", ["[", "](http://a.org/b)", "_", "_"]),
        ("R&D at AT&T, and Tom&Jerry", ["R&D", "AT&T"]),
        ("Hello <?= $user->name ?>!", ["<?= $user->name ?>"]),
        ("Mode 0%o, 5 %s, 100%%, _File", ["0", "%o", "5", "%s", "100", "%%", "_"]),
        ("Pay $5m, -5V or –5, and 1 1/2 cups.", ["$5m", "-5V", "–5", "1 1/2"]),
        ("-I am here. -A cat? Use -A too.", ["-A"]),
        ("I ate.then we ran document.getElementById.", ["document.getElementById"]),
        ("A 3-year-old won 50% of it.", ["3", "50%"]),
        ("Mr.Smith and/or the U.S. came, e.g. at nine a.m.", []),
        ("I am hungry.Where is it? I don`t know, I can`t say.", []),
    ],
)
def test_a_span_ends_where_the_text_begins(line, spans):
    assert [line[start:end] for start, end, _ in find_spans(line)] == spans


def test_only_placeholders_filled_by_position_are_positional():
    assert all(map(is_positional, ["%s", "%05d", "%.2f", "{}", "{:>3}"]))
    assert not any(map(is_positional, ["%1$s", "%(a)s", "{0}", "{a}", "%1", "%NAME"]))


@given(st.text("a1.%{}<>/`[]()*_ &;$-中\\"))
def test_spans_are_in_order_and_never_empty(line):
    edges = [edge for start, end, _ in find_spans(line) for edge in (start, end - 1)]
    assert edges == sorted(edges)
    assert len(set(edges[::2])) == len(edges[::2])
