"""Dates, and Thai abbreviations. A year of the Buddhist era is 543 ahead."""

import pytest

from fairseq_ext.text.languages import get_language
from fairseq_ext.translation.line import Line

THAI = get_language("th")


@pytest.mark.parametrize(
    ("line", "target", "expected"),
    [
        ("ประชุมวันที่ 15 ม.ค. 2567 เวลา 09.30", "zh", ["2024年1月15日", "09.30"]),
        ("๐๓ เมษายน พ.ศ. ๒๕๖๗", "zh", ["2024年4月3日"]),
        ("เมื่อ 11 กันยายน, 2001", "zh", ["2001年9月11日"]),
        ("จัด 5 - 7 มี.ค. นี้", "zh", ["3月5-7日"]),
        ("ในเดือนพฤษภาคม 2557", "zh", ["2014年5月"]),
        ("ในเดือนพฤษภาคม", "zh", []),
        ("ปี 2560-2565 มี 2500 คน", "zh", ["2017-2022", "2500"]),
        ("15 มกราคม 2567", "en", ["15", "2024"]),
        ("ออกให้ 15/3/2567", "zh", ["15/3/2024"]),
        ("ปี 2023 และ ค.ศ. 2500", "zh", ["2023", "2500"]),
        ("ปี 2500 ก่อนคริสตกาล", "zh", ["2500"]),
        ("โทร 623-2489", "zh", ["623-2489"]),
    ],
)
def test_dates_and_years_are_converted(line, target, expected):
    items = Line.parse(line, THAI, get_language(target)).items
    assert [item.text for item in items.values()] == expected


@pytest.mark.parametrize(
    ("source", "line", "expected"),
    [
        ("mn", "Хурал 2024 оны 03-р сарын 5-нд болно.", ["2024年3月5日"]),
        ("mn", "9 дүгээр сарын 30-ний өдөр, 2017 оны 12 сард", ["9月30日", "2017年12月"]),
        ("mn", "9-р сарын 30-наас хойш 5 сарын 3 ээлж", ["9", "30", "5", "3"]),
        ("ug", "1918-يىلى 10-ئاينىڭ 4-كۈنى", ["1918年10月4日"]),
        ("ug", "2009 - يىلى 6 - ئايدا", ["2009年6月"]),
        ("ug", "10-ئاينىڭ 10-كۈنىگىچە", ["10", "10"]),
    ],
)
def test_a_date_in_figures_and_words_is_written_whole(source, line, expected):
    items = Line.parse(line, get_language(source), get_language("zh")).items
    assert [item.text for item in items.values()] == expected


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("หนัก 2 กก. ยาว 5 ซม.", "หนัก 2 กิโลกรัม ยาว 5 เซนติเมตร"),
        ("ครม.ไป จ.น่าน ในปี พ.ศ. นี้", "คณะรัฐมนตรีไป จังหวัดน่าน ในปี นี้"),
        ("สิ้นเดือนธ.ค.", "สิ้นเดือนธันวาคม"),
        ("กก.ชุดใหม่", "กก.ชุดใหม่"),  # a committee
        ("เขาดีใจ. พล.ต.จ.", "เขาดีใจ. พล.ต.จ."),
    ],
)
def test_abbreviations_are_written_out(short, full):
    assert THAI.unabbreviated(short) == full
