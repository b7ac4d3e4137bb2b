from html.parser import HTMLParser

import pytest
import sacrebleu
from helpers import lines, write

MARKUP = '<script>alert(1)</script> & <img src="x"> </table>'


class Page(HTMLParser):
    """Each piece of text, with the attributes of the element that holds it."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], {}
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts[text] = self.tags[-1][1] if self.tags else {}


def report(cli, folder, lang, references, *systems, options=()):
    files = [write(folder / f"<b>{number}", rows) for number, rows in enumerate(systems)]
    reference = write(folder / "ref", references)
    cli(
        "score", "--lang", lang, "--ref", reference, *files, "--report", folder / "r.html", *options
    )
    return Page(folder / "r.html")


def test_users_text_stays_text_and_nothing_is_fetched(cli, tmp_path):
    source = "--src", write(tmp_path / "src", [f"source {MARKUP}"])
    page = report(cli, tmp_path, "en", [MARKUP], [f"{MARKUP}!"], ["no"], options=source)
    assert {MARKUP, f"{MARKUP}!", f"source {MARKUP}", f"{tmp_path}/<b>1"} <= page.texts.keys()
    assert not {"script", "img", "b", "link"} & {tag for tag, _ in page.tags}


@pytest.mark.parametrize(
    ("lang", "line", "attribute", "value"),
    [
        ("ug", "Tom چاي ئىچتى.", "dir", "rtl"),
        ("mn", "ᠮᠣᠩᠭᠣᠯ ᠪᠢᠴᠢᠭ", "class", "text vertical"),
        ("en", "The Uyghur for tea is چاي.", "dir", "ltr"),
        ("zh", "维吾尔语的茶是چاي。", "dir", "ltr"),
        ("en", "They write it ᠮᠣᠩᠭᠣᠯ in Hohhot.", "class", "text"),
        ("mn", "Монгол бичиг", "class", "text"),
    ],
)
def test_each_script_runs_its_own_way(cli, tmp_path, lang, line, attribute, value):
    assert report(cli, tmp_path, lang, [line], [line]).texts[line][attribute] == value


def test_lengths_and_differences(cli, tmp_path):
    references = ["a b c d e"] * 20 + ["a b c d e f g h i"] * 20
    spoilt = [*references[:20], *["a b c d e f x h i"] * 19, "nothing like it"]
    page = report(cli, tmp_path, "en", references, references, spoilt)
    bleu = sacrebleu.corpus_bleu(spoilt[20:], [references[20:]]).score
    assert {"5 (20)", "9 (20)", f"{bleu:.1f}"} <= page.texts.keys()
    assert next(text for text in page.texts if text.startswith("line ")) == "line 40"


def test_the_source_may_be_a_system_too_and_end_in_a_blank_line(cli, tmp_path):
    source = "--src", tmp_path / "<b>0"
    page = report(cli, tmp_path, "en", ["a b"], ["c d", ""], options=source)
    assert [text for text in page.texts if text.startswith("line ")] == ["line 1"]


def test_a_forgotten_name_does_not_overwrite_a_translation(cli, tmp_path):
    text = write(tmp_path / "first.txt", ["a b"])
    assert "web page" in cli(
        "score", "--lang", "en", "--ref", text, "--report", text, text, status=1
    )
    assert lines(text) == ["a b"]
