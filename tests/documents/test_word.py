"""DOCX files. python-docx, which the product doesn't use, writes and reads some of them."""

import re
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import pytest
from fake_engines import convert, lines_of
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from fairseq_ext.errors import InputError
from fairseq_ext.formats import archives

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"


def package(body, **other_parts):
    parts = {"document": f"<w:body>{body}</w:body>", **other_parts}
    types = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="{TYPE}.{name}'
        f'{".main" * (name == "document")}+xml"/>'
        for name in parts
    )
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", f"<Types>{types}</Types>")
        archive.writestr("word/media/image1.png", b"\x89PNG")
        for name, content in parts.items():
            archive.writestr(f"word/{name}.xml", f'<w:{name} xmlns:w="{W}">{content}</w:{name}>')
    return file.getvalue()


def part(content, name="document"):
    return etree.fromstring(ZipFile(BytesIO(content)).read(f"word/{name}.xml"))


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(code, result):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    instruction = f"<w:r><w:instrText>{code}</w:instrText></w:r>"
    return mark("begin") + instruction + mark("separate") + run(result) + mark("end")


def name_of(element):
    return etree.QName(element).localname


def characters(content):
    """Each character and object in order, with its formatting and the elements that hold it."""
    found = []
    for element in part(content).iter():
        holders = [name_of(holder) for holder in element.iterancestors()]
        if name_of(element) == "t":
            look = {name_of(e) for e in element.getparent().iterfind("{*}rPr/*")} - {"lang"}
            found += [(character.lower(), look, holders) for character in element.text]
        elif name_of(element) not in ("r", "rPr") and "rPr" not in holders:
            found.append((name_of(element), element.text, dict(element.attrib), holders))
    return found


RUNS = st.builds(
    run, st.sampled_from(["cat", " the dog. ", " ", "7"]), st.sampled_from(["", "<w:b/>", "<w:i/>"])
)
OBJECTS = st.sampled_from(
    [
        "<w:r><w:tab/></w:r>",
        "<w:r><w:br/></w:r>",
        '<w:r><w:footnoteReference w:id="2"/></w:r>',
        '<w:bookmarkStart w:id="1" w:name="a"/>',
        "<w:del><w:r><w:delText>old</w:delText></w:r></w:del>",
        f"<w:r><w:pict><w:txbxContent><w:p>{run('box')}</w:p></w:txbxContent></w:pict></w:r>",
        field("PAGE", "1"),
        field("HYPERLINK u", "link"),
    ]
)
CONTENT = st.recursive(
    RUNS | OBJECTS,
    lambda inner: (
        st.lists(inner, max_size=5).map("".join)
        | inner.map('<w:hyperlink w:anchor="a">{}</w:hyperlink>'.format)
        | inner.map("<w:sdt><w:sdtPr/><w:sdtContent>{}</w:sdtContent></w:sdt>".format)
    ),
)


@given(st.lists(CONTENT, min_size=1, max_size=4).map("".join))
def test_each_character_keeps_its_formatting_and_place(content):
    source = package(f'<w:p><w:pPr><w:jc w:val="center"/></w:pPr>{content}</w:p>')
    assert characters(convert(source, "a.docx", str)) == characters(source)
    assert characters(convert(source, "a.docx")) == characters(source)


def test_body_tables_headers_and_footers_are_translated():
    document = docx.Document()
    paragraph = document.add_paragraph("I like ", style="List Bullet")
    paragraph.add_run("this").bold = True
    paragraph.add_run(" book.")
    document.add_table(1, 1).cell(0, 0).text = "Cell"
    document.sections[0].header.paragraphs[0].text = "Top"
    document.sections[0].footer.paragraphs[0].text = "Bottom"
    document.save(file := BytesIO())
    engine = {'I like <g id="1">this</g> book.': '<g id="1">这本</g>书<好>\x01。'}
    engine |= {"Cell": "格", "Top": "上", "Bottom": "下"}
    found = docx.Document(BytesIO(convert(file.getvalue(), "a.docx", engine)))
    assert [(r.text, r.bold) for r in found.paragraphs[0].runs] == [
        ("这本", True),
        ("书<好> 。", None),
    ]
    assert found.paragraphs[0].style.name == "List Bullet"
    assert found.tables[0].cell(0, 0).text == "格"
    assert found.sections[0].header.paragraphs[0].text == "上"
    assert found.sections[0].footer.paragraphs[0].text == "下"


def test_notes_are_translated_and_other_parts_keep_their_bytes():
    note = f"<w:footnote><w:p><w:r><w:footnoteRef/></w:r>{run(' a note')}</w:p></w:footnote>"
    found = convert(package("", footnotes=note), "a.docx")
    assert "".join(part(found, "footnotes").itertext()) == " A NOTE"
    assert ZipFile(BytesIO(found)).read("word/media/image1.png") == b"\x89PNG"


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (run("Hel") + "<w:proofErr/>" + run("lo", '<w:lang w:val="en-GB"/>'), ["Hello"]),
        (
            run("Hel")
            + '<w:bookmarkStart w:id="0" w:name="_GoBack"/><w:bookmarkEnd w:id="0"/>'
            + run("lo"),
            ["Hello"],
        ),
        (run("Name") + "<w:r><w:tab/></w:r>" + run("Date"), ["Name", "Date"]),
        (run("Page ") + field("PAGE", "iv"), ['Page <x id="1"/>']),
        (run("See ") + field("HYPERLINK u", "the site"), ['See <g id="1">the site</g>']),
        (
            run("See ") + f"<w:hyperlink>{run('the whole site', '<w:u/>')}</w:hyperlink>",
            ['See <g id="1">the whole site</g>'],
        ),
    ],
    ids=range(6),
)
def test_the_lines_of_a_paragraph(content, lines):
    assert lines_of(package(f"<w:p>{content}</w:p>"), "a.docx") == lines


def test_uyghur_runs_right_to_left_and_keeps_its_bold_and_size():
    properties = '<w:b/><w:sz w:val="30"/><w:u/>'
    source = package(f"<w:p><w:pPr><w:keepNext/><w:jc/></w:pPr>{run('好', properties)}</w:p>")
    found = convert(source, "a.docx", {"好": "ياخشى Open Office"}, "zh-ug")
    assert [[name_of(e) for e in group] for group in part(found).iter("{*}pPr", "{*}rPr")] == [
        ["keepNext", "bidi", "jc"],
        ["b", "bCs", "sz", "szCs", "u", "rtl", "lang"],
        ["b", "bCs", "sz", "szCs", "u", "lang"],
    ]
    back = etree.tostring(part(convert(found, "a.docx", lambda _: "好", "ug-zh"))).decode()
    assert '<w:bidi w:val="0"/>' in back and "rtl" not in back and 'eastAsia="zh-CN"' in back


def test_a_style_looks_the_same_in_the_other_script():
    style = '<w:style><w:rPr><w:b/><w:iCs/><w:sz w:val="22"/><w:szCs w:val="32"/></w:rPr></w:style>'
    for direction, names, size in (("zh-th", "b bCs", "22"), ("th-zh", "b i iCs", "32")):
        found = part(convert(package("", styles=style), "a.docx", direction=direction), "styles")
        assert [(name_of(e), *e.values()) for e in found[0][0]] == [
            *((name,) for name in names.split()),
            ("sz", size),
            ("szCs", size),
        ]


def test_a_bad_file_is_refused(monkeypatch):
    good = package("<w:p/>" * 1000)
    for content, message in (
        (b"\xd0\xcf\x11\xe0", "a.docx is not a DOCX file, or is protected by a password"),
        (good[:200], "can't load a.docx"),
        (package("<w:p>"), "a.docx: word/document.xml:1: not well-formed XML"),
    ):
        with pytest.raises(InputError, match=re.escape(message)):
            convert(content, "a.docx")
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 5000)
    with pytest.raises(InputError, match="unpacks to over 5,000 bytes"):
        convert(good, "a.docx")
