"""What written Thai abbreviates, and how it gives dates."""

import regex


def _table(entries: str) -> dict[str, str]:
    return dict(map(str.split, entries.split(",")))


_MONTHS = _table(
    """ม.ค. มกราคม, ก.พ. กุมภาพันธ์, มี.ค. มีนาคม, เม.ย. เมษายน, พ.ค. พฤษภาคม, มิ.ย. มิถุนายน,
    ก.ค. กรกฎาคม, ส.ค. สิงหาคม, ก.ย. กันยายน, ต.ค. ตุลาคม, พ.ย. พฤศจิกายน, ธ.ค. ธันวาคม"""
)
_UNITS = _table(
    """กก. กิโลกรัม, มก. มิลลิกรัม, กม. กิโลเมตร, ซม. เซนติเมตร, มม. มิลลิเมตร, มล. มิลลิลิตร,
    ตร.ม. ตารางเมตร, ตร.กม. ตารางกิโลเมตร, ชม. ชั่วโมง"""
)
_WORDS = _table(
    """พ.ศ. ปี, ค.ศ. ปี, กทม. กรุงเทพมหานคร, ครม. คณะรัฐมนตรี, รมว. รัฐมนตรี, ผอ. ผู้อำนวยการ,
    รพ. โรงพยาบาล, รร. โรงเรียน, จ. จังหวัด, ถ. ถนน, โทร. โทร"""
)
_IN_FULL = _MONTHS | _UNITS | _WORDS
# Several of the units stand for other things too, unless they follow a number.
_ABBREVIATION = regex.compile(
    r"""(?:ปี\ ?(?=[พค]\.ศ\.))? (?<!\p{Thai}\.)
    (?P<short> (?<=[\d\ufffc]\ ?)\L<units> | \L<months> | [พค]\.ศ\. | (?<!\p{Thai})\L<words> )
    (?!\p{Thai}\.)""",
    regex.VERBOSE,
    months=_MONTHS,
    units=_UNITS,
    words=_WORDS,
)

MONTH_NUMBERS = {name: str(n) for n, names in enumerate(_MONTHS.items(), 1) for name in names}
_ERA_GAP = 543
_YEAR = regex.compile(r"(?<![0-9])2[45][0-9]{2}(?![0-9])")
_BEFORE_A_YEAR = regex.compile(
    r"(?r)(?:พ\.ศ\.|พุทธศักราช|ปี(?:การศึกษา|งบประมาณ)?|\L<months>) ?",
    months=MONTH_NUMBERS,
)
_YEARS = regex.compile(r"[0-9]{4}(?:[–-][0-9]{4})?")
_IN_FIGURES = regex.compile(r"[0-3]?[0-9]/[01]?[0-9]/[0-9]{4}")
DATE = regex.compile(
    r"""(?: (?:วันที่\ ?)? (?<![\d.,:/–-]) (?P<day>\d{1,2}(?:\ ?[–-]\ ?\d{1,2})?) \ ? | เดือน )?
    (?P<month>\L<months>)
    (?: ,?\ ?(?:ปี\ ?)?(?:[พค]\.ศ\.\ ?)? (?P<year>[12๑๒]\d{3}) (?![.,:]?\d) )?""",
    regex.VERBOSE,
    months=MONTH_NUMBERS,
)


def in_full(sentence: str) -> str:
    """Write out common abbreviations, which a small corpus rarely has."""
    return _ABBREVIATION.sub(lambda found: _IN_FULL[found["short"]], sentence)


def in_common_era(number: str, before: str, after: str) -> str:
    """Convert a year of the Buddhist era, a range of them, or a date with one."""
    is_year = _YEARS.fullmatch(number) and _BEFORE_A_YEAR.match(before)
    if (is_year or _IN_FIGURES.fullmatch(number)) and not after.lstrip().startswith("ก่อนค"):
        return without_era_gap(number)
    return number


def without_era_gap(years: str) -> str:
    return _YEAR.sub(lambda year: str(int(year[0]) - _ERA_GAP), years)
