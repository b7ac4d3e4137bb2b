"""Finds the protected spans of a raw line: text that a translation must copy, not translate."""

from typing import Literal, NamedTuple, cast

import regex

from fairseq_ext.text.placeholders import PLACEHOLDERS

#: A "break" ends a sentence, like `<br>`. An "apostrophe" is one written as an entity.
Kind = Literal[
    "break", "tag", "placeholder", "address", "code", "number", "entity", "apostrophe", "symbol"
]
#: The kinds that say nothing, and so never begin a sentence.
DECORATIONS = ("tag", "symbol")


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind


# Chinese and Thai put no space around a span, so only these letters continue one.
_LETTER = r"A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f"
_WORD = rf"[{_LETTER}0-9_]"
_START, _END = rf"(?<!{_WORD})", rf"(?!{_WORD})"

_ATTRIBUTES = r"""(?:\s(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+)?"""
_BLOCKS = "br|p|div|li|[uod]l|d[dt]|t[dhr]|table|t(?:head|body)|h[1-6r]|title|option|blockquote"
_BREAK = rf"""
    (?i:</?(?:{_BLOCKS}){_ATTRIBUTES}/?>) | (?:\\[nrtN])++"""
_CODE_BLOCK = rf"""
    (?i:<(?P<element>code|pre|kbd|samp|script|style){_ATTRIBUTES}>.{{0,5000}}?</(?P=element)>)
  | <!--.{{0,5000}}?--> | <\?.{{0,5000}}?\?> | <[?!][^<>]++>
  | (?<![{_LETTER}`])(?P<ticks>`++)[^`]++(?P=ticks)(?![{_LETTER}])"""
_TAG = rf"""
    </?[A-Za-z0-9][\w:.-]*+(?:(?<=[</][A-Za-z][\w:.-]*){_ATTRIBUTES}|)/?>
  | \[/?(?:[bius]|url|color|size|quote)(?:=[^\[\]\s]++)?\](?!\()
  | !?\[(?=[^\[\]]*+\]\([^\s()]) | \]\((?:[^\s()]|\([^\s()]*+\))++(?:\ "[^"]*+")?\)
  | (?<!{_WORD})_(?=[^\W_][^_]{{0,300}}+_{_END}) | (?<=[^\s_])_{_END}
  | (?<![{_LETTER}0-9*~])(?:\*{{1,3}}+|~~)(?=[^\s*~.])
  | (?<=[^\s*~])(?:\*{{1,3}}+|~~)(?![{_LETTER}0-9])"""

_IN_URL = r"[!#-&*-;=?-Z\\^_a-z|~]|\([!-'*-~]*+\)"
_URL_START = r"(?:(?i:[a-z][a-z0-9+]{1,15}://|www\.|mailto:))"
_NAME = rf"[{_LETTER}\p{{Cyrillic}}0-9_][{_LETTER}\p{{Cyrillic}}0-9_+-]*+"
# After a stop, these begin a sentence whose space was left out.
OPENERS = "the[ny]?|there|this|that|wh(?:at|en|ere|[oy])|how|and|but|you|your|s?he|we|please"
_EXTENSION = rf"""(?!(?:{OPENERS})(?![\w(/]))
    (?:[a-z][a-z0-9]{{1,4}}|[ch]|7z|(?<![a-z]\.)[A-Z][A-Z0-9]{{1,3}})"""
_ADDRESS = rf"""
    (?<![^\s(<"“]){_URL_START}(?:{_IN_URL}|(?<=[/=\#_-])[\p{{L}}\p{{M}}]++|\(\w++\))+(?<![.,:;!?*])
  | {_START}{_URL_START}(?:{_IN_URL})+(?<![.,:;!?*])
  | (?<![{_LETTER}0-9_.%+-])[{_LETTER}0-9_.%+-]++@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)++
  | (?<![{_LETTER}\p{{Cyrillic}}0-9_./+-])(?!(?i:mrs?|ms|dr|no)\.)
      (?:{_NAME}[./]){{0,20}}{_NAME}(?<!{_START}[A-Z])
      (?<![0-9]\.|{_START}[0-9]++)\.{_EXTENSION}{_END}(?:(?:/|:[0-9])(?:{_IN_URL})*(?<![.,:;!?]))?
  | {_START}(?:[A-Za-z]:|\\)(?:\\[{_LETTER}0-9_.$~-]+(?:(?:\ [A-Z(][\w()]*+)++(?=\\))?)+\\?(?<!\.)
  | (?<![\w/.<])(?:~|\.\.?)?(?:/\.?{_NAME}(?:\.{_NAME})*+)++/?
  | (?<![\w.])\*?\.[a-z][a-z0-9]++{_END} | (?<=[\p{{Han}}\p{{Thai}}])\.[a-z][a-z0-9]{{1,4}}{_END}"""

_PLACEHOLDER = r"""
    %[A-Z][A-Z0-9_]{2,}+%? | %[a-z_]{3,}+%
  | %(?:[0-9]++\$|%?\([\w.]++\)|<\w++>)?[-+\#0']{0,3}(?:[0-9]++|\*)?(?:\.(?:[0-9]++|\*))?
      (?:hh|ll|[hlLjz](?=[cdiosuxXf]))?[A-Za-z@](?<!%L(?=[0-9]))
  | %L?[0-9]++ | %%
  | [$%\#]?\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}
  | \$\([\w.]++\) | \$[A-Za-z_][A-Za-z0-9_]*+\$?"""

_DIGITS = r"""
    \d++(?:[.,:/٫٬–~-]\d++ | (?<!\d{4})[\ \u00a0\u202f\u2009](?:\d{3}|[1-7]/[2-8](?!/))(?!\d))*+"""
_UNITS = "[kcmµn]m|[km]?g|m?[lL]|[kKMGT]i?B|[kMG]?(?:Hz|bps|Wh?)|km/h|m/s|mph|ms|px|pt|dpi|dB|mAh"
_NUMBER = rf"""
    (?<![\w+)])
      (?:\+[0-9]{{1,3}}[\ -]?(?:\([0-9]++\)|[0-9]++)
        | \([0-9]{{2,4}}\)(?=\ ?[0-9]{{3}})|0[0-9]{{1,3}})
      (?:[\ -]?[0-9]{{2,}}+){{2,5}}(?<=[0-9][0-9\ -]{{6}})
  | (?<![{_LETTER}\d_])(?P<sign>(?<![\p{{Cyrillic}}\p{{Arabic}})%-])[-−－+±]|(?<![^\s(])–)?
      (?P<sign>(?:US|HK|NT)?\p{{Sc}}-?)?
      (?:(?<![\w.])\.(?=\d))?{_DIGITS}
      (?:\ ?(?:%(?![%({{]|[0-9$.]*+l*+[a-z]\b|[A-Z]{{3}})|[‰％٪℃℉]
          | °[CF]?|\p{{Sc}}(?![\w({{])|(?:{_UNITS})[²³]?{_END})
        | (?:st|nd|rd|th|(?<=0)['’]?s){_END} | [²³¼-¾⅐-⅞] | (?![{_LETTER}_])
        | (?(sign)[A-Za-z]{{1,3}}{_END}|(?!)))"""
_CODE = rf"""
    {_START}(?:Ctrl|Alt|Shift|Cmd)(?:\ ?\+\ ?[A-Za-z0-9]++)++
  | (?<![\w@\#&-])(?:--|[@\#])[A-Za-z_][A-Za-z0-9_-]*+ | {_START}(?:C\+\+|[CF]\#)
  | {_START}[A-Z]{{1,3}}&[A-Z]{{1,3}}{_END}(?!;)
  | (?<![^\s(\[])(?!(?<=^|[.?!]\ )-[AI]\ [a-z])-[A-Za-z](?![\w'’])
  | (?<![{_LETTER}0-9_.])[A-Za-z_][A-Za-z0-9_.]*+(?<!\.)\(\)
  | (?<![{_LETTER}0-9_.])(?!(?i:mrs?|ms|dr|no)\.)[A-Za-z]{{2,}}+\.(?!(?:{OPENERS})\b)[a-z]{{2}}
      {_WORD}*+(?:\.{_WORD}++)*+
  | {_START}(?=[A-Z]++-[0-9]|[{_LETTER}]*+(?:[0-9]|_{_WORD}))(?=[0-9_.:,/-]{{0,30}}+[{_LETTER}])
      {_WORD}++(?:-{_WORD}*?[0-9]{_WORD}*+|[.:](?=[0-9]){_WORD}++)*+
  | \\(?:u[0-9a-fA-F]{{4}}|[A-Za-z]++|["'\\])"""
_SYMBOL = rf"""
    (?:[\p{{So}}\p{{Extended_Pictographic}}{PLACEHOLDERS}]
       [\ufe0f\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*+)++
  | (?<!\S)[:;]-?[()DP](?!\S)"""

_KINDS = [
    ("code", _CODE_BLOCK),
    ("break", _BREAK),
    ("tag", _TAG),
    ("address", _ADDRESS),
    ("apostrophe", rf"(?<=[{_LETTER}])&(?:apos|rsquo|\#0?39|\#x27|\#8217);(?=[{_LETTER}])"),
    ("entity", r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|\#[0-9]{1,7}|\#[xX][0-9a-fA-F]{1,6});"),
    ("placeholder", _PLACEHOLDER),
    ("number", _NUMBER),
    ("symbol", rf"{_START}_(?=[A-Z][a-z]++{_END})"),  # marks a menu's access key
    ("code", _CODE),
    ("symbol", _SYMBOL),
]
_SPAN = regex.compile(
    "|".join(f"(?P<{kind}>{pattern}\n)" for kind, pattern in _KINDS), regex.VERBOSE | regex.DOTALL
)
# Every span has one of these. Most lines have none, and are spared the search.
_HINT = regex.compile(
    rf"[\d%@&\#_*/\\{{\[\]\p{{S}}{PLACEHOLDERS}]|\.[A-Za-z]|(?<!\w)-[-A-Za-z]|\(\)|[:;]-?[()DPa-z]"
)
_POSITIONAL = regex.compile(r"%[^$(<{]*[a-z@]|%[A-Z]|\{(?:[:!][^{}]*)?\}")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code).isalnum()}
_WIDE = regex.compile("[０-９Ａ-Ｚａ-ｚ]")
_WIDE_JOINT = regex.compile(r"(?<=[0-9A-Za-z])[．＠／－](?=[0-9A-Za-z])|(?<=[0-9])：(?=[0-9]{2})")


def narrow(line: str) -> str:
    """Respell full-width letters, digits and the marks between them in ASCII, one for one."""
    if line.isascii():
        return line
    if _WIDE.search(line):
        line = line.translate(_NARROW)
    return _WIDE_JOINT.sub(lambda mark: chr(ord(mark[0]) - 0xFEE0), line)


def find_spans(line: str) -> list[Span]:
    """Return the spans in order. None overlaps another."""
    line = narrow(line)
    if not _HINT.search(line):
        return []
    return [Span(*found.span(), cast(Kind, found.lastgroup)) for found in _SPAN.finditer(line)]


def is_positional(placeholder: str) -> bool:
    """Whether a program fills this placeholder by its place in the line, as it does `%s`."""
    return _POSITIONAL.fullmatch(placeholder) is not None
