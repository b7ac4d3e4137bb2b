"""`fairseq-ext align`, on documents made of the toy grammar's sentences."""

import random
import textwrap
from zlib import crc32

import docx
import numpy as np
import pytest
import sample
from helpers import lines, write

from fairseq_ext.alignment import sketch
from fairseq_ext.alignment.sentences import align_documents
from fairseq_ext.alignment.units import sentence_unit
from fairseq_ext.errors import InputError
from fairseq_ext.formats.parallel import read_corpus
from fairseq_ext.text.languages import get_language
from fairseq_ext.translation.pairs import read_pairs

PAIRS = sample.corpus(600)
ENGLISH, CHINESE = map(list, zip(*PAIRS, strict=True))
LANGUAGES = get_language("en"), get_language("zh")
ALIGN = "align", "-s", "en", "-t", "zh"
PLAIN = *ALIGN, "--encoder", "none"


def files(folder, english=ENGLISH[:150], chinese=CHINESE[:150]):
    return write(folder / "a.en", english), write(folder / "a.zh", chinese)


def rows(path):
    return [tuple(line.split("\t")) for line in lines(path)]


def knowing_encoder(sentences):
    """Gives a sentence and its translation the same vectors."""
    english = dict(zip(CHINESE, ENGLISH, strict=True))
    seeds = [crc32(english.get(sentence, sentence).encode()) for sentence in sentences]
    return [np.random.default_rng(n).integers(-99, 99, (12, 64), np.int8) for n in seeds]


def linked(english, chinese, encoder=None):
    documents = [list(map(sentence_unit, side)) for side in (english, chinese)]
    [alignment] = align_documents([documents], LANGUAGES, encoder)
    return [(list(link.source), list(link.target)) for link in alignment.links]


def test_links_show_merged_and_omitted_sentences_and_count_blank_lines(cli, tmp_path):
    english = ["", *ENGLISH[:150]]
    chinese = [*CHINESE[:7], CHINESE[7] + CHINESE[8], *CHINESE[9:60], *CHINESE[61:150]]
    expected = [
        *(f"[{n + 1}]:[{n}]" for n in range(7)),
        "[8,9]:[7]",
        *(f"[{n + 1}]:[{n - 1}]" for n in range(9, 60)),
        "[61]:[]",
        *(f"[{n + 1}]:[{n - 2}]" for n in range(61, 150)),
    ]
    assert cli(*PLAIN, *files(tmp_path, english, chinese), "--links").split() == expected


def test_wrapped_text_and_a_web_page_give_a_corpus_that_reads_back(cli, tmp_path):
    wrapped = [textwrap.fill(" ".join(ENGLISH[n : n + 5]), 60) for n in range(0, 150, 5)]
    page = [f"<p><b>{''.join(CHINESE[n : n + 3])}</b></p>" for n in range(0, 150, 3)]
    source, target = write(tmp_path / "a.txt", wrapped), write(tmp_path / "a.html", page)
    assert "150 pairs" in cli(*PLAIN, source, target, "--out", tmp_path / "pairs.tsv")
    corpus = read_corpus(tmp_path / "pairs.tsv", *LANGUAGES)
    assert (corpus.sources, corpus.targets) == (ENGLISH[:150], CHINESE[:150])


@pytest.mark.parametrize(("suffix", "header"), [("srt", ""), ("vtt", "WEBVTT\n")])
def test_subtitles_and_a_word_file_give_only_their_text(cli, tmp_path, suffix, header):
    times = [f"00:{n // 60:02}:{n % 60:02}" for n in range(150)]
    cues = [f"{n}\n{t}.000 --> {t}.900\n<i>{ENGLISH[n]}</i>\n" for n, t in enumerate(times)]
    source, document = write(tmp_path / f"a.{suffix}", [header, *cues]), docx.Document()
    for line in CHINESE[:150]:
        document.add_paragraph(line[:2]).add_run(line[2:]).bold = True
    document.save(tmp_path / "a.docx")
    cli(*PLAIN, source, tmp_path / "a.docx", "--out", tmp_path / "pairs.tsv")
    assert rows(tmp_path / "pairs.tsv") == PAIRS[:150]


def test_no_cell_is_a_formula_and_a_memory_reads_it_back(cli, tmp_path):
    english = [f"={line}" if n % 9 == 0 else line for n, line in enumerate(ENGLISH[:150])]
    cli(*PLAIN, *files(tmp_path, english), "--out", out := tmp_path / "pairs.tsv")
    assert not any(line.startswith("=") for line in lines(out))
    assert read_pairs(out, *LANGUAGES, "utf-8") == (english, CHINESE[:150])


@pytest.mark.parametrize(
    ("name", "out", "message"),
    [("a.srt.gz", "a.tsv", "unpack it"), ("a.ass", "a.tsv", "can't read"), ("a", "a.tmx", ".tsv")],
)
def test_a_format_is_never_taken_for_plain_text(cli, tmp_path, name, out, message):
    source, target = write(tmp_path / name, ENGLISH[:150]), files(tmp_path)[1]
    assert message in cli(*PLAIN, source, target, "--out", tmp_path / out, status=1)


def test_thai_sentences_end_where_their_translations_do(cli, tmp_path):
    who = {"ครู": "老师", "หมอ": "医生", "ชาวนา": "农民", "นักเรียน": "学生", "ทหาร": "士兵"}
    does = {"ซื้อ": "买", "ขาย": "卖", "กิน": "吃", "ล้าง": "洗"}
    what = {"ข้าว": "米饭", "ปลา": "鱼", "ผัก": "蔬菜", "ไข่": "鸡蛋", "มะม่วง": "芒果"}
    chance, pairs = random.Random(1), []
    for _ in range(120):
        clauses = [
            list(
                map(
                    "".join,
                    zip(*(chance.choice([*x.items()]) for x in (who, does, what)), strict=True),
                )
            )
            for _ in range(chance.randint(1, 3))
        ]
        thai, chinese = zip(*clauses, strict=True)
        pairs.append((" ".join(thai), "，".join(chinese) + "。"))
    thai, chinese = zip(*pairs, strict=True)
    paths = files(tmp_path, [" ".join(thai)], ["".join(chinese)])
    cli("align", "-s", "th", "-t", "zh", "--encoder", "none", *paths, "--out", tmp_path / "out")
    assert sum(pair in pairs for pair in rows(tmp_path / "out")) >= 110


@pytest.mark.parametrize("missing", [range(0, 150), range(200, 350), range(450, 600)])
def test_a_missing_chapter_is_found_beyond_the_first_band(missing, monkeypatch):
    monkeypatch.setattr(sketch, "_FIRST_REACH", 40)
    kept = [n for n in range(600) if n not in missing]
    found = linked(ENGLISH, [CHINESE[n] for n in kept], knowing_encoder)
    assert found == [([n], [kept.index(n)] if n in kept else []) for n in range(600)]


@pytest.mark.parametrize("encoder", [None, knowing_encoder])
@pytest.mark.parametrize(("height", "width"), [(1, 1), (1, 40), (40, 1), (2, 3), (90, 20)])
def test_every_sentence_is_in_one_link_in_order(height, width, encoder):
    sources, targets = zip(*linked(ENGLISH[:height], CHINESE[:width], encoder), strict=True)
    assert [n for span in sources for n in span] == list(range(height))
    assert [n for span in targets for n in span] == list(range(width))


def test_an_encoder_that_lacks_the_languages_is_done_without(cli, tmp_path, encoder):
    cli(*ALIGN, *files(tmp_path), "--encoder", encoder, "--out", tmp_path / "out")
    assert rows(tmp_path / "out") == PAIRS[:150]


def test_vectors_that_suit_one_document_dont_vouch_for_the_others():
    texts = [(ENGLISH[:100], CHINESE[:100]), (ENGLISH[100:200], CHINESE[400:500])]
    documents = [[list(map(sentence_unit, side)) for side in pair] for pair in texts]
    found = align_documents(documents, LANGUAGES, knowing_encoder)
    assert [(a.uses_vectors, a.is_translation()) for a in found] == [(True, True), (True, False)]


def test_only_the_default_encoder_may_fail_to_download(cli, tmp_path, monkeypatch):
    def fetch(name):
        raise InputError(f"can't download {name}")

    monkeypatch.setattr("fairseq_ext.pretrained.hub.fetch", fetch)
    assert cli(*ALIGN, *files(tmp_path), "--links").split()[-1] == "[149]:[149]"
    assert "can't download a/b" in cli(
        *ALIGN, *files(tmp_path), "--links", "--encoder", "a/b", status=1
    )


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("en/{}.txt", "zh/{}.TXT"),
        ("one/sub/{}_English.txt", "two/sub/zh-CN_{}.md"),
        ("both/{}.en", "both/{}.zh"),
    ],
)
def test_folders_pair_by_name_and_pass_over_what_is_no_translation(cli, tmp_path, source, target):
    chapters = {"a": (0, 0), "b": (100, 100), "c": (200, 400), "d": (300, None)}
    for name, starts in chapters.items():
        for pattern, side, start in zip((source, target), (ENGLISH, CHINESE), starts, strict=True):
            path = tmp_path / pattern.format(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if start is not None:
                write(path, [f"{line}\n" for line in side[start : start + 100]])
    folders = (tmp_path / pattern.split("/")[0] for pattern in (source, target))
    assert "2 documents" in cli(*PLAIN, *folders, "--out", tmp_path / "pairs.tsv")
    assert rows(tmp_path / "pairs.tsv") == PAIRS[:200]


@pytest.mark.parametrize(
    ("english", "chinese", "message"),
    [
        (CHINESE[:50], ENGLISH[:50], "swapped"),
        (ENGLISH[:50], ["", " "], "holds no text"),
        (ENGLISH[:100], CHINESE[300:400], "don't read as translations"),
    ],
)
def test_bad_documents_are_refused_and_old_output_stays(cli, tmp_path, english, chinese, message):
    out = write(tmp_path / "out.tsv", ["old"])
    assert message in cli(*PLAIN, *files(tmp_path, english, chinese), "--out", out, status=1)
    assert lines(out) == ["old"]


def test_no_input_is_overwritten(cli, tmp_path):
    source, target = files(tmp_path)
    (tmp_path / "link").symlink_to(target)
    (tmp_path / "zh").mkdir()
    other = write(tmp_path / "zh" / "a.txt", CHINESE[:150])
    for inputs, out in [
        ((source, target), source),
        ((source, target), tmp_path / "link"),
        ((tmp_path, tmp_path), target),
        ((source, other), tmp_path / "zh" / ".." / "a.en"),
    ]:
        assert "input" in cli(*PLAIN, *inputs, "--out", out, status=1)
    assert (lines(source), lines(target)) == (ENGLISH[:150], CHINESE[:150])


@pytest.mark.parametrize("suffix", [".pdf", ".tmx", ".xliff", ".pot"])
def test_a_format_that_would_be_misread_as_plain_text_is_refused(tmp_path, cli, suffix):
    files = [write(tmp_path / f"{name}{suffix}", ["<a>Hello.</a>"]) for name in "ab"]
    error = cli("align", "-sen", "-tzh", *files, "--out", tmp_path / "pairs.tsv", status=1)
    assert f"can't read {suffix} files" in error
