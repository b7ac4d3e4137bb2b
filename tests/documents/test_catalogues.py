"""PO and XLIFF files."""

import pytest
from fake_engines import convert, lines_of
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from translate.storage.pypo import pofile

from fairseq_ext.errors import InputError

HEADER = """msgid ""
msgstr ""
"Language: {}\\n"
"Content-Type: text/plain; charset={}\\n"
"Content-Transfer-Encoding: 8bit\\n"
"Plural-Forms: {};\\n"
"""
TEMPLATE = HEADER.format("", "CHARSET", "nplurals=INTEGER; plural=EXPRESSION")
CHINESE = HEADER.format("zh_CN", "UTF-8", "nplurals=1; plural=0")
PLURAL = '\nmsgid "a file"\nmsgid_plural "files"\nmsgstr[0] "{}"\nmsgstr[1] ""\n'
ENTRIES = """
# A translator's note
#: main.c:1
msgid "Open"
msgstr "打开"

#. A programmer's note
#, c-format
msgctxt "verb"
msgid "\\tsay \\"hi\\"\\n"
msgstr ""

#, fuzzy
#| msgid "shut"
msgid "close"
msgstr "关"

msgid "translator-credits"
msgstr ""

#~ msgid "gone"
#~ msgstr ""
"""
XLIFF_1 = """<?xml version='1.0' encoding='utf-8'?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file source-language="en" target-language="zh-CN"><body>{}</body></file>
</xliff>
"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"{}>
<file id="f"><unit id="u">{}</unit></file></xliff>"""
NEW = '<target state="needs-review-translation">'


def entries(text):
    return list(pofile.parsestring(text.encode()).unit_iter())


def unit(content, attributes=""):
    return XLIFF_1.format(f'<trans-unit id="1"{attributes}>{content}</trans-unit>')


def test_only_unfinished_entries_change_and_they_become_fuzzy():
    expected = ENTRIES.replace("#, c-format", "#, fuzzy, c-format")
    expected = expected.replace('\\n"\nmsgstr ""', '\\n"\nmsgstr "\\tSAY \\"HI\\"\\n"')
    expected = expected.replace('#, fuzzy\n#| msgid "shut"', "# Earlier translation: 关\n#, fuzzy")
    expected = CHINESE + expected.replace('"关"', '"CLOSE"')
    assert convert(CHINESE + ENTRIES, "a.po") == expected
    saved = "\ufeff" + (CHINESE + ENTRIES).replace("\n", "\r\n")
    assert convert(saved, "a.po") == expected.replace("\n", "\r\n")
    legacy = (CHINESE + ENTRIES).replace("UTF-8", "GBK").encode("gbk")
    assert convert(legacy, "a.po") == expected.encode()


@pytest.mark.parametrize(
    ("target", "rule", "forms"),
    [
        ("zh", "nplurals=1; plural=0", ["FILES"]),
        ("th", "nplurals=1; plural=0", ["FILES"]),
        ("mn", "nplurals=2; plural=(n != 1)", ["A FILE", "FILES"]),
    ],
)
def test_a_template_gets_the_header_and_plurals_of_the_target(target, rule, forms):
    found = convert(TEMPLATE + PLURAL.format(""), "a.pot", direction=f"en-{target}")
    assert found.startswith(HEADER.format(target, "UTF-8", rule))
    assert entries(found)[0].target.strings == forms


def test_a_plural_form_that_someone_wrote_is_kept():
    found = convert(PLURAL.format("нэг"), "a.po", direction="en-mn")
    assert entries(found)[0].target.strings == ["нэг", "FILES"]


@given(st.text('ab "\\\n\t%<&好', min_size=1))
def test_any_message_comes_back_from_an_engine_that_changes_nothing(message):
    catalogue = pofile()
    catalogue.addsourceunit(message)
    assert entries(convert(bytes(catalogue).decode(), "a.po", str))[0].target == message
    assert entries(convert(bytes(catalogue).decode(), "a.po"))[0].target == message.upper()


def test_a_wrapped_message_is_one_line_but_a_table_is_not():
    start = "This program reads the files that you name and"
    text = f'msgid "{start}\\nprints them\\n  add   Add one\\n -a, --all  Add all"\nmsgstr ""'
    assert lines_of(text, "a.po") == [f'{start}<x id="1"/>prints them', "add", "Add one", "Add all"]


INLINE_1 = st.recursive(
    st.sampled_from(["CAT ", "&amp;", "\n", '<x id="X"/>', '<ph id="P">&lt;br&gt;</ph>'])
    | st.sampled_from(['<bx id="B"/>', '<ex id="B"/>', '<mrk mtype="protected">Kept</mrk>']),
    lambda inner: (
        st.lists(inner, max_size=4).map("".join)
        | inner.map('<g id="G">{}</g>'.format)
        | inner.map('<bpt id="1">[</bpt>{}<ept id="1">]</ept>'.format)
    ),
)


@given(INLINE_1)
def test_a_target_mirrors_its_source(content):
    source = f"<source>{content.replace('CAT', 'cat')}</source>"
    for engine, expected in ((str, source[8:-9]), (lambda s: s.replace("cat", "CAT"), content)):
        found = convert(unit(source), "a.xlf", engine)
        wanted = unit(f"{source}{NEW}{expected}</target>")
        assert etree.canonicalize(found) == etree.canonicalize(wanted)


@pytest.mark.parametrize(
    ("attributes", "target", "is_kept"),
    [
        ("", "<target>好</target>", True),
        ("", '<target state="final">good</target>', True),
        ("", '<target state="needs-review-translation">好</target>', True),
        (' approved="yes"', "<target>good</target>", True),
        (' translate="no"', "", True),
        ("", '<target state="final"><x id="1"/></target>', True),
        ("", "<target>good</target>", False),
        ("", '<target state="new">旧</target>', False),
        ("", "<target/>", False),
    ],
)
def test_which_units_are_finished(attributes, target, is_kept):
    alternative = "<alt-trans><target>other</target></alt-trans>"
    text = unit(f"<source>good</source>{target}{alternative}", attributes)
    expected = text if is_kept else unit(f"<source>good</source>{NEW}GOOD</target>{alternative}")
    assert convert(text, "a.xlf") == expected
    assert convert("\ufeff" + text.replace("\n", "\r\n"), "a.xliff") == (
        "\ufeff" + expected.replace("\n", "\r\n")
    )


def test_a_segmented_source_gives_a_segmented_target():
    marked = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
    source = f"<source>A b</source><seg-source>{marked.format('A', 'b')}</seg-source>"
    found = convert(unit(source), "a.xlf", {"A": "甲", "b": "乙"})
    assert found == unit(f"{source}{NEW}{marked.format('甲', '乙')}</target>")


def test_each_segment_of_a_trados_unit_is_finished_or_not_by_itself():
    def marked(*texts):
        return " ".join(f'<mrk mtype="seg" mid="{n}">{t}</mrk>' for n, t in enumerate(texts))

    def job(target, last):
        states = "", ' locked="true"', ' conf="Translated"', last
        records = "".join(f'<sdl:seg id="{n}"{state}/>' for n, state in enumerate(states))
        return unit(
            f"<source>a b c d</source><seg-source>{marked(*'abcd')}</seg-source>{target}"
            f"</target><sdl:seg-defs>{records}</sdl:seg-defs>",
            ' xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"',
        )

    found = convert(job("<target>" + marked("甲", "b", "c", ""), ""), "a.docx.sdlxliff")
    wanted = job(NEW + marked("甲", "b", "c", "D"), ' conf="Draft" origin="mt"')
    assert etree.canonicalize(found) == etree.canonicalize(wanted)


def test_memoq_keeps_its_locked_and_confirmed_units():
    def job(attributes, target="<target>a</target>"):
        return unit(f"<source>a</source>{target}", f' xmlns:mq="MQXliff" {attributes}')

    for attributes in ('mq:locked="locked"', 'mq:status="ManuallyConfirmed"'):
        assert lines_of(job(attributes), "a.mqxliff") == []
    assert etree.canonicalize(convert(job('mq:status="NotStarted"'), "a.mqxliff")) == (
        etree.canonicalize(job('mq:status="MachineTranslated"', f"{NEW}A</target>"))
    )


@pytest.mark.parametrize(("declared", "actual"), [("CP874", "cp874"), ("ISO-8859-1", "utf-8")])
def test_a_catalogue_is_read_as_it_declares_unless_it_is_utf8(declared, actual):
    text = HEADER.format("zh", declared, "nplurals=1; plural=0") + '\nmsgid "ดี"\nmsgstr ""\n'
    assert lines_of(text.encode(actual), "a.po", "th-zh") == ["ดี"]


def test_version_2_marks_the_segment_and_names_the_language():
    done = '<segment state="final"><source>a</source><target>a</target></segment>'
    source = '<source>b <pc id="1">c</pc><ph id="2"/></source>'
    found = convert(XLIFF_2.format("", f"{done}<segment>{source}</segment>"), "a.xlf")
    assert found == XLIFF_2.format(
        ' trgLang="zh"',
        f'{done}<segment state="translated" subState="fairseq-ext:needs-review">{source}'
        '<target>B <pc id="1">C</pc><ph id="2"/></target></segment>',
    )
    assert 'trgDir="rtl"' in convert(XLIFF_2.format("", ""), "a.xlf", direction="en-ug")


def test_entities_are_not_resolved(tmp_path):
    (secret := tmp_path / "secret").write_text("password")
    doctype = f'<!DOCTYPE xliff [<!ENTITY e SYSTEM "{secret.as_uri()}">]>\n<xliff'
    found = convert(unit("<source>see &e;</source>").replace("<xliff", doctype), "a.xlf")
    assert "SEE &e;</target>" in found and "password" not in found.lower()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.po", CHINESE + ENTRIES, "holds translations into zh_CN, but the model .* into th"),
        ("a.xlf", unit("<source>a</source><target>甲</target>"), "holds translations into zh-CN"),
        ("a.po", 'msgid "a"\nmsgstr ""\n\nnonsense\n', "a.po.*line 4"),
        ("a.po", 'msgid "a"\nmsgstr ""\n\n#: b.c\nmsgid "b"\n', "a.po:5: the entry has no msgstr"),
        ("a.po", 'msgid "a"\nmsgstr ""\n\nmsgid "b"\n', "a.po:4: the entry has no msgstr"),
        ("a.xlf", "<xliff>\n<file>", "a.xlf:2: not well-formed XML"),
        ("a.xlf", "<tmx/>", "a.xlf is not XLIFF"),
        ("a.xlf", unit("<target/>"), "a.xlf:3: <trans-unit> has no <source>"),
    ],
    ids=range(8),
)
def test_a_bad_catalogue_is_refused(name, text, message):
    with pytest.raises(InputError, match=message):
        convert(text, name, direction="en-th")
