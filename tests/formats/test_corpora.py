"""The formats that translators keep: TMX, XLIFF, PO and workbooks."""

import gzip
import zipfile
from xml.sax.saxutils import escape

import pytest
from helpers import ROOT, write

from fairseq_ext import InputError
from fairseq_ext.formats.corpora.base import Request
from fairseq_ext.formats.parallel import corpus_files, open_corpus, read_corpus
from fairseq_ext.text.languages import get_language

PAIRS = [("Open the file.", "打开文件。"), ("Tom & Mary", "汤姆和玛丽")]
CYRILLIC, TRADITIONAL = "монгол хэл", "ᠮᠣᠩᠭᠣᠯ ᠬᠡᠯᠡ"


def entries(path, source="en", target="zh", **options):
    parts = open_corpus(path, Request((source, target), **options))
    return [entry for part in parts for entry in part.entries()]


def read(path, *languages, **options):
    return [(e.source, e.target) for e in entries(path, *languages, **options) if not e.skipped]


def tmx(units, prolog=""):
    def unit(texts):
        variants = (f'<tuv xml:lang="{tag}"><seg>{seg}</seg></tuv>' for tag, seg in texts.items())
        return f"\t<tu><prop type='x'>note</prop>{''.join(variants)}</tu>"

    return [f'{prolog}<tmx version="1.4"><header/><body>', *map(unit, units), "</body></tmx>"]


def xliff_1(units, languages='source-language="en-US" target-language="zh-CN"'):
    start = '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
    return [f"{start}<file {languages}><body><group>", *units, "</group></body></file></xliff>"]


def xliff_2(units):
    start = '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0"'
    return [f'{start} srcLang="en" trgLang="zh"><file id="f">', *units, "</file></xliff>"]


def ods(path, sheets):
    def cell(text):
        return f'<table:table-cell office:value-type="string"><text:p>{escape(text)}</text:p>'

    def row(cells):
        inner = (
            cell(text) + "</table:table-cell>" if text else "<table:table-cell/>" for text in cells
        )
        return f"<table:table-row>{''.join(inner)}</table:table-row>"

    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    tables = "".join(
        f'<table:table table:name="{name}">{"".join(map(row, rows))}</table:table>'
        for name, rows in sheets.items()
    )
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", f"<office:document-content {names}>{body}</office:document-content>"
        )
    return path


@pytest.mark.parametrize("name", ["m.tmx", "M.TMX.gz", "memory.xml"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_tmx_gives_the_two_languages_of_each_unit(tmp_path, name, encoding):
    units = [{"de": "x", "ZH-TW": "繁體", "zh-CN": zh, "EN-GB": escape(en)} for en, zh in PAIRS]
    units += [{"en": "Alone.", "de": "Allein."}, {"en": "Empty.", "zh": ""}]
    data = "\r\n".join(tmx(units, f'<?xml version="1.0" encoding="{encoding}"?>')).encode(encoding)
    (path := tmp_path / name).write_bytes(gzip.compress(data) if name.endswith("gz") else data)
    assert read(path) == PAIRS
    assert read(path, "zh-Hant", "en")[0] == ("繁體", PAIRS[0][0])
    assert [(e.line, e.skipped) for e in entries(path)[2:]] == [
        (4, "other languages"),
        (5, "blank"),
    ]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<bpt i="1">&lt;b&gt;</bpt>Go<ept i="1">&lt;/b&gt;</ept>', "<b>Go</b>"),
        (r'<bpt i="1" x="7">{\b </bpt>Go<ept i="1">}</ept>', '<g id="7">Go</g>'),
        ('<bpt i="1"/>Go <ph x="2">%s</ph>', '<x id="1"/>Go %s'),
        (r'Go<ph x="2">{\pict 0f}</ph> <hi x="3">on</hi>', 'Go<x id="2"/> <g id="3">on</g>'),
        (
            '<g id="1">Go <x id="2"/></g><!-- c --> <mrk mtype="term">on</mrk>',
            '<g id="1">Go <x id="2"/></g> on',
        ),
        (
            '<sc id="4"/>Go<ec startRef="4"/> <pc id="5">on</pc>',
            '<g id="4">Go</g> <g id="5">on</g>',
        ),
    ],
)
def test_inline_markup_becomes_tags(tmp_path, markup, text):
    path = write(tmp_path / "m.tmx", tmx([{"en": markup, "zh": "走"}]))
    assert read(path) == [(text, "走")]


@pytest.mark.parametrize("definition", ['"text"', 'SYSTEM "secret.txt"'])
def test_entities_are_not_resolved(tmp_path, definition):
    write(tmp_path / "secret.txt", ["secret"])
    prolog = f"<!DOCTYPE tmx [<!ENTITY e {definition}>]>"
    with pytest.raises(InputError, match=r"m\.tmx:2: entities such as &e; are not resolved"):
        read(write(tmp_path / "m.tmx", tmx([{"en": "a &e;", "zh": "一"}], prolog)))


def test_a_dtd_is_not_loaded(tmp_path):
    write(tmp_path / "tmx14.dtd", ["<!broken"])
    prolog = '<!DOCTYPE tmx SYSTEM "tmx14.dtd">'
    assert read(write(tmp_path / "m.tmx", tmx([{"en": "a", "zh": "一"}], prolog))) == [("a", "一")]


def test_xliff_1_gives_finished_segments_either_way_round(tmp_path):
    units = [
        "<trans-unit><source>One.</source><target state='final'>一。</target>"
        "<alt-trans><source>On.</source><target>开。</target></alt-trans></trans-unit>",
        "<trans-unit><source>Two. Three.</source><seg-source><mrk mtype='seg' mid='1'>Two.</mrk> "
        "<mrk mtype='seg' mid='2'>Three.</mrk></seg-source><target><mrk mtype='seg' mid='1'>二。"
        "</mrk><mrk mtype='seg' mid='2'>三。</mrk></target></trans-unit>",
        "<trans-unit><source>Four.</source><target state='needs-review-translation'>十。</target>"
        "</trans-unit><trans-unit><source>Five.</source></trans-unit>",
        "<trans-unit translate='no'><source>Six.</source><target>六。</target></trans-unit>",
    ]
    pairs = [("One.", "一。"), ("Two.", "二。"), ("Three.", "三。")]
    for path in (
        write(tmp_path / "a.xlf", xliff_1(units)),
        write(tmp_path / "b.xlf", xliff_1(units, "")),
    ):
        assert read(path) == pairs
        assert read(path, "zh", "en") == [pair[::-1] for pair in pairs]
    with pytest.raises(InputError, match="no entry with de and zh; it has en-US, zh-CN"):
        read(tmp_path / "a.xlf", "de")
    assert read(tmp_path / "a.xlf", "de", columns=("source", "target")) == pairs


def test_xliff_2_gives_finished_segments_with_their_codes(tmp_path):
    units = [
        '<unit id="1"><originalData><data id="d">&lt;br/&gt;</data></originalData>',
        '<segment><source>A<ph id="1" dataRef="d"/></source>',
        '<target>甲<ph id="1" dataRef="d"/></target></segment>',
        "<ignorable><source> </source></ignorable>",
        '<segment state="initial"><source>B</source><target>丙</target></segment></unit>',
    ]
    assert read(write(tmp_path / "a.xliff", xliff_2(units))) == [("A<br/>", "甲<br/>")]


@pytest.mark.parametrize(
    ("charset", "saved"),
    [("UTF-8", "utf-8-sig"), ("GB2312", "gbk"), ("UTF-8", "utf-16"), ("ISO-8859-1", "utf-8")],
)
def test_po_gives_finished_messages_with_their_lines(tmp_path, charset, saved):
    lines = [
        *('msgid ""', 'msgstr ""', rf'"Content-Type: text/plain; charset={charset}\n"', ""),
        *('msgctxt "menu"', 'msgid ""', r'"Say \"hi\" "', '"now"', 'msgstr "问好"', ""),
        *('#~ msgid "Old"', '#~ msgstr "旧"', ""),
        *("#, fuzzy", '#| msgid "Shut"', 'msgid "Close"', 'msgstr "打开"', ""),
        *('msgid "%d file"', 'msgid_plural "%d files"', 'msgstr[0] "%d个文件"'),
    ]
    (path := tmp_path / "zh.po").write_bytes("\r\n".join(lines).encode(saved))
    assert entries(path) == [
        (6, 'Say "hi" now', "问好", ""),
        (16, "Close", "打开", "fuzzy"),
        (19, "%d file", "%d个文件", ""),
    ]


def test_a_workbook_gives_every_sheet_that_has_the_languages(tmp_path):
    sheets = {
        "Notes": [["Made in May"], ["Ask", "the office"]],
        "One": [
            [""],
            ["", "Terms"],
            ["", "Chinese (Simplified)", "English"],
            ["", *PAIRS[0][::-1]],
        ],
        "Two": [PAIRS[1]],
    }
    assert read(ods(tmp_path / "b.ods", sheets)) == PAIRS
    path = ods(tmp_path / "one.ods", {"One": sheets["One"]})
    assert entries(path, columns=("C", "B"))[-1] == (4, *PAIRS[0], "")


def test_a_workbook_too_large_for_memory_is_refused(tmp_path, monkeypatch):
    far = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    good = ROOT / "tests/cases/corpus/sheet.xlsx"
    with zipfile.ZipFile(good) as old, zipfile.ZipFile(tmp_path / "far.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", far))
    with pytest.raises(InputError, match="1,048,576 rows by 16,384 columns"):
        read(tmp_path / "far.xlsx")
    monkeypatch.setattr("fairseq_ext.formats.archives.MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacks to over 10,000 bytes"):
        read(good)


@pytest.mark.parametrize("columns", [("3", "1"), ("C", "A"), ("Draft", "zh")])
def test_columns_override_the_guess(tmp_path, columns):
    path = write(tmp_path / "c.tsv", ["zh\ten\tdraft", "猫\tcat\tkitten"])
    assert read(path, columns=columns) == [("kitten", "猫")]
    with pytest.raises(InputError, match="has no columns 1 and 4"):
        read(path, columns=("1", "4"))


def test_each_file_may_have_its_own_encoding(tmp_path):
    (tmp_path / "c.th").write_bytes("แมว\n".encode("cp874"))
    (tmp_path / "c.zh").write_bytes("猫\n".encode("gbk"))
    assert read(tmp_path / "c", "th", encodings=("windows-874", "gbk")) == [("แมว", "猫")]


def test_ids_that_stop_agreeing_name_the_line(tmp_path):
    write(tmp_path / "c.en", (f"{n}\tcat" for n in [1, 2, 3, 4, 5]))
    write(tmp_path / "c.zh", (f"{n}\t猫" for n in [1, 2, 4, 5, 6]))
    with pytest.raises(InputError, match=r"c\.en:3: the id is 3, but in .* it is 4"):
        read(tmp_path / "c")


def test_two_scripts_of_one_language_are_two_sides(tmp_path):
    write(tmp_path / "c.mn_Cyrl", [CYRILLIC])
    write(tmp_path / "c.mn-Mong", [TRADITIONAL])
    table = write(tmp_path / "t.csv", ["mn-Cyrl,mn-Mong,zh", f"{CYRILLIC},{TRADITIONAL},蒙古语"])
    bare = write(tmp_path / "bare.tsv", [f"{CYRILLIC}\t{TRADITIONAL}"])
    memory = write(tmp_path / "m.tmx", tmx([{"mn-MN": CYRILLIC, "mn-Mong-CN": TRADITIONAL}]))
    for path in (tmp_path / "c", table, bare, memory):
        assert read(path, "mn-Mong", "mn-Cyrl") == [(TRADITIONAL, CYRILLIC)]
    languages = map(get_language, ["mn-Mong", "mn-Cyrl"])
    assert [path.name for path in corpus_files(tmp_path / "c", *languages)] == [
        "c.mn-Mong",
        "c.mn_Cyrl",
    ]
    with pytest.raises(InputError, match="mn-cyrl and mn-mong could both be the mn side"):
        read(table, "mn")


@pytest.mark.parametrize(
    ("name", "content", "lang", "message"),
    [
        ("c.tsv", "\ue2c1\ue27e\ue2b5\t蒙古", "mn", "Menksoft"),
        ("c.tsv", "?н??д?р\t今天", "mn", "has lost its letters"),
        ("c.tsv", "s1\t一\ns2\t二", "en", "holds numbers or ids"),
        ("c.xml", '<?xml version="1.0"?>\n<a>\n\t<b>x</b>\n</a>', "en", "neither TMX nor XLIFF"),
        ("c.tmx", "<tmx>\n<body><tu></body>", "en", r"c\.tmx:2: not well-formed"),
        ("c.po", 'msgid "a"\nmsgstr "一"\nnonsense', "en", r"c\.po.* line 3"),
        ("c.xlsx", "not a workbook", "en", r"can't load .*c\.xlsx"),
    ],
)
def test_a_refusal_names_the_cause(tmp_path, name, content, lang, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write(tmp_path / name, [content]), get_language(lang), get_language("zh"))


def test_a_term_list_may_be_read_unchecked(tmp_path):
    languages = get_language("th"), get_language("zh")
    for rows in ([], ["OK"]):
        path = write(tmp_path / "c.tsv", ["th\tzh", *(f"{row}\t{row}" for row in rows)])
        assert read_corpus(path, *languages, check=False).targets == rows


def test_drafts_machine_output_and_copies_are_unfinished(tmp_path):
    sides = "<source>A</source><target>甲</target>"
    marked = (
        "<source>A</source><seg-source><mrk mtype='seg' mid='1'>A</mrk></seg-source>"
        "<target><mrk mtype='seg' mid='1'>甲</mrk></target>"
    )
    trados = "<s:seg-defs xmlns:s='urn:sdl'><s:seg id='1' conf='{}'/></s:seg-defs>"
    units = [
        f"<trans-unit>{marked}{trados.format('RejectedTranslation')}</trans-unit>",
        f"<trans-unit xmlns:mq='MQXliff' mq:status='MachineTranslated'>{sides}</trans-unit>",
        "<trans-unit><source>OK</source><target>OK</target></trans-unit>",
        "<trans-unit approved='yes'><source>OK</source><target>OK</target></trans-unit>",
        f"<trans-unit>{marked}{trados.format('Translated')}</trans-unit>",
    ]
    found = entries(write(tmp_path / "a.xlf", xliff_1(units)))
    assert [entry.skipped for entry in found] == ["fuzzy", "fuzzy", "untranslated", "", ""]
    ours = 'state="translated" subState="fairseq-ext:needs-review"'
    unit = f"<unit><segment {ours}>{sides}</segment></unit>"
    assert read(write(tmp_path / "b.xlf", xliff_2([unit]))) == []
