"""`fairseq-ext translate` around an engine that writes its input in capitals."""

import json
from io import BufferedIOBase

import pytest
from fake_engines import shout
from helpers import write

from fairseq_ext import InputError, Translator
from fairseq_ext.formats.documents.recognising import PlainLines
from fairseq_ext.text.languages import get_language

TIMING = "00:00:01,000 --> 00:00:02,000"


class Shouter:
    languages = get_language("en"), get_language("zh")

    def translate(self, lines, beam, lenpen):
        if "interrupt" in lines:
            raise KeyboardInterrupt
        return list(map(shout, lines))

    def review(self, lines, beam, lenpen):
        return [{"source": line, "translation": shout(line), "quality": 0.25} for line in lines]


@pytest.fixture
def translate(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(Translator, "load", lambda *_, **__: Shouter())
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.srt", ["1", TIMING, "hello"])
    write(tmp_path / "b.pot", ['msgid "hi"', 'msgstr ""'])
    return lambda *arguments, **options: cli("translate", "model", *arguments, **options)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("out", "written"), [("x/z.srt", "x/z.srt"), ("zh", "zh/a.srt"), ("v1.2/", "v1.2/a.srt")]
)
def test_one_file_goes_to_a_file_or_a_folder(translate, tmp_path, out, written):
    assert translate("--beam", "2", "a.srt", "--out", out) == ""
    assert (tmp_path / written).read_text() == f"1\n{TIMING}\nHELLO\n"


def test_several_files_go_to_a_folder_and_json_reviews_them(translate, tmp_path):
    found = translate("a.srt", "b.pot", "--out", "out.zh", "--json")
    assert [(r["file"], r["translation"]) for r in map(json.loads, found.splitlines())] == [
        ("a.srt", "HELLO"),
        ("b.pot", "HI"),
    ]
    assert 'msgstr "HI"' in (tmp_path / "out.zh/b.po").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.srt", "give --out"),
        ("--out x.srt", "--out needs a FILE"),
        ("a.srt --out a.srt", "a.srt is an input too"),
        ("a.srt --out .", "a.srt is an input too"),
        ("a.srt --out link.srt", "link.srt is an input too"),
        ("b.pot --out old.po --memory old.po", "old.po is an input too"),
        ("a.srt --out x.vtt", "x.vtt must end in .srt"),
        ("a.srt --out x.pdf", "x.pdf must end in .srt"),
        ("tm.en.txt --out tm.zh.txt --memory tm", "tm.zh.txt is an input too"),
        ("a.srt b.pot --out x.srt", "--out must be a folder for 2 files"),
        ("a.srt other/a.srt --out x", "would both be written to x/a.srt"),
        ("a.srt missing.srt --out x", "missing.srt: No such file"),
        ("a.srt bad.xlf --out x", "bad.xlf:2: not well-formed"),
        ("a.srt --out x --quality qe", "add --json"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(translate, tmp_path, arguments, message):
    (tmp_path / "link.srt").symlink_to("a.srt")
    (tmp_path / "other").mkdir()
    for name in ("other/a.srt", "old.po", "bad.xlf", "tm.en.txt", "tm.zh.txt"):
        write(tmp_path / name, ["<xliff>"])
    before = contents(tmp_path)
    assert message in translate(*arguments.split(), status=1)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "text", "mark"),
    [
        ("c.po", 'msgid "a"\nmsgstr "甲"\n\nmsgid "b"\nmsgstr ""', "#, fuzzy\n"),
        (
            "c.xlf",
            "<xliff><file><trans-unit><source>a</source><target>甲</target></trans-unit>"
            "<trans-unit><source>b</source></trans-unit></file></xliff>",
            "needs-review-translation",
        ),
    ],
    ids=["po", "xliff"],
)
def test_an_output_is_replaced_only_until_someone_reviews_it(translate, tmp_path, name, text, mark):
    write(tmp_path / name, [text])
    for _ in range(2):
        translate(name, "--out", "zh")
    output = tmp_path / "zh" / name
    output.write_text(reviewed := output.read_text().replace(mark, "final" * (name == "c.xlf")))
    assert "1 finished translation that would be lost" in translate(name, "--out", "zh", status=1)
    assert output.read_text() == reviewed


def test_an_interruption_leaves_the_earlier_output_whole(translate, tmp_path):
    write(tmp_path / "in.txt", ["interrupt"])
    write(tmp_path / "out.txt", ["earlier"])
    before = contents(tmp_path)
    translate("in.txt", "--out", "out.txt", status=130)
    assert contents(tmp_path) == before


def test_lines_get_json_or_a_score(translate):
    found = translate("--json", stdin="a\u2028b\n\n")
    assert [json.loads(line)["source"] for line in found.splitlines()] == ["a\u2028b", ""]
    assert translate("--quality", "qe", stdin="a\n") == "A\t0.2500\n"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (f"1\n{TIMING}\nHi\n\n", "SRT"),
        (f"\ufeff1\r\n{TIMING}\r\nHi\r\n\r\n2\r\n", "SRT"),
        (f"{TIMING}\nHi\n\n{TIMING}\nHo\n", "SRT"),
        ("WEBVTT\n\n", "WebVTT"),
        ('# note\nmsgid ""\n"a"\nmsgstr ""\n', "a PO file"),
        ('<?xml version="1.0"?>\n<xliff version="1.2">', "an XLIFF file"),
        ("<!DOCTYPE html>\n<p>Hi", "an HTML page"),
        ("<p>Hi</p>\n<script>\nif (a < b) go()\n</script>\n", "an HTML page"),
        ("---\ntitle: A\n---\nText\n", "a Markdown file"),
        ("<html lang=en>\n<p>Hi", "an HTML page"),
        (f"WEBVTT - a title\n\n{TIMING}\nHi", "WebVTT"),
        ("Run:\n```sh\nls\n```\n", "a Markdown file"),
        ("PK\x03\x04\0", "a Word document"),
    ],
)
def test_a_document_on_standard_input_is_refused_by_name(translate, text, kind):
    assert f"standard input:1: this looks like {kind}" in translate(stdin=text, status=1)


@pytest.mark.parametrize(
    "text",
    [
        f"{TIMING}\n",
        f"12:30\n5\n{TIMING}\nhello\n",
        f"5\n{TIMING}\nhello\n",
        "# of pages\n\nhello\n",
        "WEBVTT is a format.\n",
        "<body> holds the text.\n",
        "<!DOCTYPE html> comes first.\n",
        "<html><b>Save</b> it</html>\n<html><head/><body>hi</body></html>\n",
        "<i>hi</i>\n<p>I like <b>it</b></p>\n",
        "- item\n# of pages\n```\nmsgid is a keyword\n",
    ],
)
def test_lines_that_only_resemble_a_document_are_lines(translate, text):
    assert translate(stdin=text) == text.upper()


def test_lines_pass_as_they_arrive_until_they_show_a_document():
    class Pipe(BufferedIOBase):
        chunks = iter([b"1\n", f"{TIMING}\n".encode(), b"Hi\n\n"])

        def read1(self, size):
            return next(self.chunks)

    stream = PlainLines(Pipe(), "utf-8")
    assert stream.read1() + stream.read1() == f"1\n{TIMING}\n".encode()
    with pytest.raises(InputError, match="looks like SRT"):
        stream.read1()
