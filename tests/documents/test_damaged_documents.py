"""A damaged document is refused by name, or is translated into one that can be read again."""

from io import BytesIO
from zipfile import ZipFile

import docx
import pytest
from fake_engines import convert, lines_of
from fuzzing import flip, fuzz, may_refuse, mutate

DOCUMENTS = {
    "a.txt": "A title\n\nIt is cold. I have\n2 cats.\n\n  - one\n  - two\n",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,500\n- <i>Hello</i>, Tom.\n- Hello.\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\n{\\an8}It is cold\nand wet.\n",
    "a.vtt": "WEBVTT\n\nNOTE a remark\n\nfirst\n00:01.000 --> 00:02.000 line:0\n<v Tom>Hello.\n\n"
    "00:03.000 --> 00:04.000\nIt is <00:03.500><b>cold</b> &amp; wet.\n",
    "a.po": 'msgid ""\nmsgstr ""\n"Language: zh\\n"\n"Plural-Forms: nplurals=1; plural=0;\\n"\n\n'
    '#, c-format\nmsgctxt "menu"\nmsgid "Open %s"\nmsgstr ""\n\nmsgid "Close"\nmsgstr "关闭"\n\n'
    'msgid "%d cat"\nmsgid_plural "%d cats"\nmsgstr[0] ""\n\n#~ msgid "Old"\n#~ msgstr ""\n',
    "a.xlf": '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
    '<file source-language="en" target-language="zh">\n<body>\n<trans-unit id="1">\n'
    '<source>It is <g id="1">cold</g> <x id="2"/> now.</source>\n<target state="new"/>\n'
    "</trans-unit>\n</body>\n</file>\n</xliff>\n",
    "b.xlf": '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en">\n'
    '<file id="f">\n<unit id="1">\n<segment state="initial">\n'
    '<source>It is <pc id="1">cold</pc> <ph id="2"/> now.</source>\n'
    "</segment>\n</unit>\n</file>\n</xliff>\n",
    "a.md": '---\ntitle: Cats\n---\n# A *title*\n\n1. See [the page](a.html "Its name") `x`.\n'
    "   > It is **cold**\n   > and wet.\n\n| one | two |\n|---|---|\n| cat | dog |\n\n"
    "```sh\nls\n```\n\n<p>Hello <b>Tom</b></p>\n\n[ref]: b.html\n",
    "a.html": '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n<title>Cats</title>\n'
    '<p>It is <a href="x" title="A link">cold</a> &amp; wet.<br>\n<img alt="A cat" src=a>\n'
    "<script>let a = 1 < 2</script>\n<ul><li>One <li>Two</ul>\n<!-- a remark -->\n",
}


def spoil(text, random):
    for _ in range(random.choice([1, 1, 2, 4])):
        text = mutate(text, random)
    return text.encode()


def assert_refused_or_translated(content, name):
    translated = None
    with may_refuse(name):
        translated = convert(content, name)
    if translated is not None:
        assert not any("cold" in line for line in lines_of(translated, name))


@pytest.mark.parametrize("name", DOCUMENTS)
@fuzz
def test_text_formats(name, random):
    content = spoil(DOCUMENTS[name], random)
    assert_refused_or_translated(flip(content, random) if random.random() < 0.1 else content, name)


@pytest.fixture(scope="module")
def word_parts():
    document = docx.Document()
    document.add_heading("Cats")
    paragraph = document.add_paragraph("It is ")
    paragraph.add_run("cold").bold = True
    paragraph.add_run("\tand wet.")
    document.add_table(1, 1).cell(0, 0).text = "A cell"
    document.save(file := BytesIO())
    parts = {
        name: ZipFile(file).read(name) for name in ("[Content_Types].xml", "word/document.xml")
    }
    return {name: content.decode() for name, content in parts.items()}


@fuzz
def test_word(word_parts, random):
    chosen = random.choice(list(word_parts))
    with ZipFile(file := BytesIO(), "w") as archive:
        for name, text in word_parts.items():
            archive.writestr(name, spoil(text, random) if name == chosen else text)
    content = file.getvalue()
    assert_refused_or_translated(
        flip(content, random) if random.random() < 0.2 else content, "a.docx"
    )
