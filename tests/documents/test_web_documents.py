"""HTML and Markdown, and the handling of inline tags that all formats share."""

import lxml.html
import pytest
from fake_engines import convert, lines_of
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render

WORDS = st.sampled_from(["cat", "the dog.", "R&amp;D", "1 &lt; x", "好", "a\nb", "it's", "7"])
INLINE = st.recursive(
    WORDS | st.sampled_from(["<br>", "<img src=x>", "<code>a&lt;b</code>", "<!-- note -->"]),
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3).map(" ".join)
        | st.builds("<{0} class=K>{1}</{0}>".format, st.sampled_from(["b", "em", "span"]), inner)
    ),
)
PAGES = st.lists(
    st.builds("<{0}>{1}</{0}>\n".format, st.sampled_from(["p", "h1", "div"]), INLINE), min_size=1
).map("".join)
MARKDOWN = st.lists(
    st.sampled_from(
        [
            *(
                "word ",
                "好",
                "*em* ",
                "__strong__",
                "~~gone~~",
                "`co|de`",
                "[a link](/u 'T')",
                "\n",
            ),
            *("[ref]", "![alt](i.png)", "<http://a.b>", "<b>", "</b>", "\\*", "&amp;", "_", "*"),
            *("  \n", "\n\n", "\n> ", "\n- ", "\n1. ", "\n# ", "\n\t", "\n```\n", "\n===\n", "|"),
            *("\n\na | b\n--|--\n", "\n\n<div>", "\n\n[ref]: /r\n\n", "(", ".", "!", "\\|", " "),
        ]
    ),
    min_size=5,
    max_size=25,
).map("".join)
#: What a broken model or a careless memory might return.
ANSWERS = st.lists(
    st.sampled_from(
        [
            *('<g id="1">', '<g id="2">', '<g id="9">', "</g>", '<x id="3"/>', '<x id="1"/>', "好"),
            *("<script>", "</p>", "&lt;", "*", "_", "`", "[a](b)", "# ", "1. ", "\n\n", "\0", " "),
            *("|", "\\", "!", "。", "- ", "~~", '"'),
        ]
    )
).map("".join)


def outline(html):
    """Each element with its attributes and text, whatever their letter case and spacing."""

    def plain(text):
        return "".join((text or "").lower().split())

    root = lxml.html.document_fromstring(f"<body>{html}</body>")
    return [
        (e.tag, [(k, plain(v)) for k, v in e.items()], plain(e.text), plain(e.tail))
        for e in root.iter()
    ]


def elements(html):
    return sorted(element.tag for element in lxml.html.fromstring(f"<div>{html}</div>").iter())


@given(PAGES)
def test_a_page_keeps_its_structure(page):
    assert outline(convert(page, "a.html", str)) == outline(page)
    assert outline(convert(page, "a.html")) == outline(page)


@given(st.text("<>/!-&;=\"' abp\n"))
def test_broken_html_comes_back_as_it_was(text):
    assert convert(text, "a.html", str) == text


@given(MARKDOWN)
def test_markdown_keeps_its_structure(text):
    assert convert(text, "a.md", str) == text
    assert outline(render(convert(text, "a.md"))) == outline(render(text))


@given(ANSWERS)
def test_no_answer_adds_or_removes_an_element(answer):
    page = '<p title="Hi">See <a href="u">the <b>big</b> cat</a> <img src="i"> now</p>'
    assert elements(convert(page, "a.html", lambda _: answer)) == elements(page)
    for text in ("See [the cat](u) and [dog](v) `c` now", "# See\n\n- it\n\nA | B\n-|-\nC | D"):
        assert elements(render(convert(text, "a.md", lambda _: answer))) == elements(render(text))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ('<x id="3"/><g id="2">乙</g><g id="1">甲</g>', "<img><i>乙</i><b>甲</b>"),
        ("没有", "没有<b></b><i></i><img>"),
        ('<g id="1">甲<g id="2">乙</g></g><x id="7"/>', "<b>甲</b><i>乙</i><img>"),
        ('</g><g id="1">甲<x id="3"/><x id="3"/>', "<b>甲<img></b><i></i>"),
        ("<b>&", "&lt;b&gt;&amp;<b></b><i></i><img>"),
        (" ", "a <b>b</b> <i>c</i> <img>"),
    ],
)
def test_each_tag_comes_back_once_and_well_nested(answer, expected):
    assert convert("a <b>b</b> <i>c</i> <img>", "a.html", lambda _: answer) == expected


@pytest.mark.parametrize(
    ("html", "lines"),
    [
        ("<p> I like\n <b>this</b> book. </p>", ['I like <g id="1">this</g> book.']),
        ("<li><a href=x><b>Whole</b></a></li>", ["Whole"]),
        ("Go <a href=x><b>home</b></a>", ['Go <g id="1">home</g>']),
        ("<a>Home</a> | <a>About</a>", ["Home", "About"]),
        ("Main Street<br>Bangkok", ["Main Street", "Bangkok"]),
        ("We went<br>home", ['We went<x id="1"/>home']),
        ("Run <code>ls <b>now</b></code>", ['Run <x id="1"/>']),
        ("Tom &amp; {{ a > b }}", ['Tom & <x id="1"/>']),
        ("Hi <%= a > b %> {{ f({a: 1}) }} you", ['Hi <x id="1"/> <x id="2"/> you']),
        ('<?xml version="1.0" encoding="latin1"?><p>café'.encode("latin1"), ["café"]),
        ('Type &lt;x id="1"/&gt;', ['Type <x id="1"/>']),
        ("<script>a < b</script><style>p {}</style><pre>code</pre>", []),
        ("<p translate=no>Kept<p class=notranslate>Kept<p lang=fr>Oui<p>Yes", ["Yes"]),
        ('<html lang="de"><p lang="de">Mislabelled', ["Mislabelled"]),
        ('<img alt="A cat" src="cat"><input type=submit value=Go name=q>', ["A cat"]),
        ('<meta name=description content="About"><meta name=robots content=all>', ["About"]),
    ],
)
def test_the_lines_of_a_page(html, lines):
    assert lines_of(html, "a.html") == lines


def test_a_page_gets_its_language_direction_and_encoding():
    page = "<!DOCTYPE html>\n<HTML LANG=zh-CN><meta charset=gb2312><p dir=ltr title='好'>好</p>"
    assert convert(page.encode("gbk"), "a.html", {"好": 'ياخشى "'}, "zh-ug").decode() == (
        '<!DOCTYPE html>\n<HTML LANG="ug" dir="rtl"><meta charset="utf-8">'
        '<p dir="rtl" title="ياخشى &quot;">ياخشى "</p>'
    )
    assert convert('<html dir="rtl">', "a.html", str, "ug-zh") == '<html dir="ltr" lang="zh">'


@pytest.mark.parametrize(
    "page",
    [
        "<head>^</head>Hi",
        '<html lang="zh"><head>^<title>Hi</title>',
        '<html lang="zh">^<p>Hi',
        "^<title>Hi</title>",
        "<!-- <head> --><head>^</head>Hi",
        "<head>^<meta name=generator content=charset></head>Hi",
        '<head><meta http-equiv=Content-Type content="text/html; charset=utf-8"></head>Hi',
        '<p>Hi</p><script>write("<head></head>")</script>',
        "<p>Hi</p><svg><title>7</title></svg>",
    ],
)
def test_a_page_that_is_no_longer_ascii_declares_utf8(page):
    expected = page.replace("^", '<meta charset="utf-8"/>').replace("Hi", "好")
    assert convert(page.replace("^", ""), "a.html", {"Hi": "好"}) == expected


def test_a_page_read_in_a_named_encoding_declares_utf8():
    found = convert("<head></head>ดี".encode("tis-620"), "a.html", {"ดี": "好"}, "th-zh", "tis-620")
    assert found.decode() == '<head><meta charset="utf-8"/></head>好'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\ntitle: Kept\n---\n# Title {#id} #\n", "---\ntitle: Kept\n---\n# TITLE {#id} #\n"),
        ("> one\n> two  \n> Three\n", "> ONE TWO  \n> THREE\n"),
        ("\u3000\u3000one\xa0\n\n# \u3000two", "\u3000\u3000ONE\xa0\n\n# \u3000TWO"),
        ("> \u3000One  \n> \u3000Two", "> \u3000ONE  \n> \u3000TWO"),
        ("> [!NOTE]\n> Mind `it`\n", "> [!NOTE]\n> MIND `it`\n"),
        ("- [x] done[^a]\n\n[^a]: a b\n[^b]: c d", "- [x] DONE[^a]\n\n[^a]: A B\n[^b]: C D"),
        ("See [docs]\n\n[docs]: /d", "SEE [DOCS][docs]\n\n[docs]: /d"),
        ("[![a cat](c.png)](/u) $x_i$", "[![A CAT](c.png)](/u) $x_i$"),
        ("a | b \\| c\n--|--\n`x` | a", "A | B \\| C\n--|--\n`x` | A"),
        ("    code\n\n~~~\ncode\n~~~\n", "    code\n\n~~~\ncode\n~~~\n"),
        ("<p align=left>\n  hi\n</p>\n", "<p align=left>\n  HI\n</p>\n"),
        (
            "{% highlight c %}\na\n\nb\n{% endhighlight %}\nc",
            "{% highlight c %}\na\n\nb\n{% endhighlight %}\nC",
        ),
        (
            "a\n{{< highlight c >}}\nb\n{{< /highlight >}}",
            "A\n{{< highlight c >}}\nb\n{{< /highlight >}}",
        ),
        ("$$\na \\\\\n- b\n$$\n\nc", "$$\na \\\\\n- b\n$$\n\nC"),
        ("import A from 'b';\n\n*[TM]: c\n\nd", "import A from 'b';\n\n*[TM]: c\n\nD"),
        ("!!! note\n\n    a\n\n        b\n\nc", "!!! note\n\n    A\n\n        b\n\nC"),
        ('=== "Tab"\n    - a\n    - b\nc', '=== "Tab"\n    - A\n    - B C'),
        ("see [it]({{ a }}/b) ![c]({% d e %})", "SEE [IT]({{ a }}/b) ![C]({% d e %})"),
        ('<img alt="a {{ b > c }}">', '<img alt="A {{ b > c }}">'),
        ("press <kbd>a_b</kbd> for snake_case", "PRESS <kbd>a_b</kbd> FOR SNAKE_CASE"),
    ],
)
def test_only_the_prose_of_markdown_changes(text, expected):
    assert convert(text, "a.md") == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ('在https://a.org/b<g id="1">读</g>', "在 https://a.org/b [读](u)"),
        ('<g id="1">读</g> https://a.org/b。', "[读](u) https://a.org/b 。"),
    ],
)
def test_a_bare_address_does_not_run_into_the_text(answer, expected):
    assert convert("[Read](u) at https://a.org/b.", "a.md", lambda _: answer) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ('<g id="1">好</g> 书', "__好__ 书"),
        ('这<g id="1">好</g>书', "这**好**书"),
        ('这<g id="1">“好”</g>书', "这<strong>“好”</strong>书"),
        ('a<g id="1"> b </g>c', "a __b__ c"),
        ("好书", "好书"),
    ],
)
def test_emphasis_is_written_so_that_it_still_works(answer, expected):
    assert convert("a __good__ book", "a.md", lambda _: answer) == expected


@pytest.mark.parametrize(
    "page",
    [
        "<p>@ <?php echo $a->b; ?> @</p>",
        '<?php if ($x > 1) {\n echo "<b>hello</b>"; } ?><p>@</p>',
        '<p><a title="<?= t("a > b") ?>" href=x>@</a></p>',
        "<p>@</p><?PHP $a->end();",
    ],
)
def test_php_keeps_its_bytes(page):
    assert convert(page.replace("@", "word"), "a.html") == page.replace("@", "WORD")


@pytest.mark.parametrize(
    "ends", [("{% if a %}", "{% endif %}"), ("<?php if (a): ?>", "<?php endif ?>")]
)
def test_the_ends_of_a_templates_condition_keep_their_order(ends):
    answer = {'a <x id="1"/>b<x id="2"/> c': 'C <x id="2"/>B<x id="1"/> A'}
    assert convert("<p>a {}b{} c</p>".format(*ends), "a.html", answer) == "<p>C {}B{} A</p>".format(
        *ends
    )
