"""Separates a line's text from its layout: indentation, list marks, tabs and table rules."""

from collections.abc import Iterator

import regex

from fairseq_ext.text.sentences import Range

# A bullet, heading or quotation mark; a checkbox; or a number or letter that labels an item.
_LIST_MARK = r"""
    (?:[-*+–—>]++|\#{1,6})(?=\s) | [•◦▪‣·●○■□►①-⒛] | \[[ xX]\](?=\s)
  | (?:\d{1,3}(?:\.\d{1,3})*+[.)]|\((?:\d{1,3}|[a-z]|[ivx]{1,4})\)
      | [a-zA-Zก-ฮ]\) | (?:[a-hA-Hก-จ]|[IVX]{1,4})\.)(?=\s)
  | [一二三四五六七八九十]{1,3}、(?![一二三四五六七八九十]) | [(（][一二三四五六七八九十]{1,3}[)）]
  | \d{1,3}(?:[、．]|\.(?=[\p{Han}\p{Thai}]))(?!\d) | （\d{1,3}）"""
_OPENING = regex.compile(rf"\s*+(?:(?:{_LIST_MARK}\n)\s*+){{0,4}}", regex.VERBOSE)
_SEPARATOR = regex.compile(r"[\t\n]++|(?<!\S)\|++(?!\S)")
_SEPARATOR_IN_TABLE = regex.compile(r"[\t\n]++|(?<!\\)\|++")


def text_start(line: str, start: int = 0) -> int:
    """Find where the text begins, after any indentation and list marks at `start`."""
    found = _OPENING.match(line, start)
    return found.end() if found else start


def layout_ranges(line: str) -> Iterator[Range]:
    """Locate the layout that opens the line, and each separator with the layout after it."""
    if end := text_start(line):
        yield 0, end
    separator = _SEPARATOR_IN_TABLE if line.startswith("|", end) else _SEPARATOR
    while found := separator.search(line, end):
        end = text_start(line, found.end()) if "\n" in found[0] else found.end()
        yield found.start(), end
