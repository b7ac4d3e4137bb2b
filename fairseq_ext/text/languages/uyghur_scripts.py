"""Recognises Uyghur in Latin (ULY) or Cyrillic letters, and converts between its three scripts."""

import unicodedata
from collections import Counter
from functools import cache

import regex

from fairseq_ext.text.languages.base import SCRIPTS, Language

_HAMZA, _APOSTROPHE = "ئ", "'"
#: The same letters in each script. The first eight are the vowels.
_LETTERS = {
    "Arab": "ا ە ې ى و ۇ ۆ ۈ ب پ ت ج چ خ د ر ز ژ س ش غ ف ق ك گ ڭ ل م ن ھ ۋ ي ، ؛ ؟",
    "Latn": "a e ë i o u ö ü b p t j ch x d r z zh s sh gh f q k g ng l m n h w y , ; ?",
    "Cyrl": "а ә е и о у ө ү б п т җ ч х д р з ж с ш ғ ф қ к г ң л м н һ в й , ; ?",
}
_ALPHABETS = {script: letters.split() for script, letters in _LETTERS.items()}
_VOWELS = "".join(_ALPHABETS["Arab"][:8])
#: Other spellings, in Arabic letters. In `ngh` the h belongs to the g.
_OTHER_SPELLINGS = {
    "Arab": {},
    "Latn": {"é": "ې", "v": "ۋ", "ngh": "نغ", **dict.fromkeys("'’ʼ", _APOSTROPHE)},
    "Cyrl": {
        "я": "يا",
        "ю": "يۇ",
        "ё": "يو",
        "э": "ې",
        "ц": "تس",
        "ь": "",
        **dict.fromkeys("ъ'’ʼ", _APOSTROPHE),
    },
}
_MISSING_HAMZA = regex.compile(rf"(?:^|'|(?<=[{_VOWELS}]))(?=[{_VOWELS}])")
_LATIN_DIGRAPH = regex.compile("(?<=ن)(?=گ)|(?<=[سزگڭ])(?=ھ)")
_OPENING_LETTER = regex.compile(r"(?:^\W*|[.!?] )\p{Ll}")

# Addresses, tags and placeholders stay as they are, as do words joined to digits.
_WORD_OR_CODE = regex.compile(
    r"""( (?<!\S)\S*(?:://|@|www\.)\S* | </?[A-Za-z][^<>]*> | &\w+; | \{\w*\}
        | %(?:\d+\$|\(\w+\))?[a-z]\b | [A-Za-z]*+[0-9_][A-Za-z0-9_]* )
    | \p{Latin}+(?:['’ʼ]\p{Latin}+)* | \p{Cyrillic}+(?:['’ʼ]\p{Cyrillic}+)*
    | (?:(?=\p{L})\p{Arabic})+ | [,;?،؛؟](?!\d)""",
    regex.VERBOSE,
)
_LETTER_OF = {script: regex.compile(rf"\p{{{SCRIPTS[script]}}}") for script in _ALPHABETS}

# What is common in Uyghur and rare in the other languages of a script, and the other way round.
_UYGHUR = {
    "Latn": regex.compile(
        r"[öüëé]|q(?!u)|\bx|[^e\W]x|gh[aeiou]|[^aeo\W]y[aeiou]|\by[aeiu]|iy|[lnr]ik|\bk[aeiou]|zh"
        r"|\b(?:men|sen|biz|siz|ular|u|bu|shu|bir|bar|bilen|emes|idi|nime)\b"
        r"|\w\w(?:lar|ler|[dt]in|ni|d[aiu]|si|[dt]im|i[mp]|m[au]|iz|lik|ish|ili|i)\b"
    ),
    "Cyrl": regex.compile(r"[әҗңғқһөү]|\b(?:бу|бир|бар|сиз|биз|улар)\b|(?:лар|[дт]ин|иду|дим)\b"),
}
_FOREIGN = {
    "Latn": regex.compile(
        r"c(?!h)|v|[äßàèçñışğ]|\b(?:[bcdfgkp][lr]|s[klmnptw]|t[hrw]|w[hr])|ee|oo|ea|ou|[aeo]i|io|ie"
        r"|ght|(?:[^aeiouöüëé\W]y|[dgklnprt]s|ed|ll|ss|th|[^aeiouöüëé\W]le)\b"
        r"|\b(?:a|i|an|and|is|are|to|of|in|on|for|you|no|not|with|he|she|my|was|der|und|ist)\b"
    ),
    "Cyrl": regex.compile(r"[ыщэіұї]|ь\b|аа|оо|уу|өө|үү"),
}


def uyghur_scripts(lines: list[str]) -> list[str | None]:
    """Return each line's script: "Arab", "Latn" or "Cyrl", or None if it isn't Uyghur.

    A short line shows few signs of its language. It passes for Uyghur among lines of its script
    that mostly are, and not among untranslated English or Russian.
    """
    signs = list(map(_signs, lines))
    votes = Counter[str]()
    for script, own, foreign in signs:
        votes[script] += 1 if own > 2 * foreign else -2 if foreign > own else 0
    return [
        script
        if (own >= foreign if votes[script] > 0 else own > 2 * foreign + 1) and script
        else None
        for script, own, foreign in signs
    ]


def _signs(line: str) -> tuple[str, int, int]:
    """Return a line's script, and how many signs it shows of Uyghur and of other languages."""
    if _LETTER_OF["Arab"].search(line):
        return "Arab", 1, 0
    line = unicodedata.normalize("NFC", line).lower()
    text = _WORD_OR_CODE.sub(lambda found: " " if found[1] else found[0], line)
    for script in ("Cyrl", "Latn"):
        if _LETTER_OF[script].search(text):
            return script, len(_UYGHUR[script].findall(text)), len(_FOREIGN[script].findall(text))
    return "", 0, 0


def in_script_of(language: Language, lines: list[str]) -> list[str]:
    """Convert the lines of Uyghur that are not in `language`'s script, and keep all others."""
    wanted = language.script or "Arab"
    if language.code != "ug" or wanted not in _ALPHABETS:
        return lines
    others = list(dict.fromkeys(filter(language.is_wrong_script, lines)))
    converted = {
        line: convert(language.normalize(line), script, wanted)
        for line, script in zip(others, uyghur_scripts(others), strict=True)
        if script
    }
    return [converted.get(line, line) for line in lines]


def convert(line: str, source: str, target: str) -> str:
    """Respell Uyghur text. Words with letters from outside the source's alphabet are kept."""

    def respell(found: regex.Match[str]) -> str:
        is_acronym = len(found[0]) > 1 and found[0].isupper() and not line.isupper()
        if found[1] or (is_acronym and source == "Latn"):
            return found[0]
        if (arabic := _to_arabic(found[0].lower(), source)) is None:
            return found[0]
        word = _from_arabic(arabic, target)
        return word.capitalize() if found[0][0].isupper() else word

    line = _WORD_OR_CODE.sub(respell, line)
    return _OPENING_LETTER.sub(lambda found: found[0].upper(), line) if source == "Arab" else line


@cache
def _spellings(script: str) -> tuple[regex.Pattern[str], dict[str, str]]:
    letters = dict(zip(_ALPHABETS[script], _ALPHABETS["Arab"], strict=True))
    letters |= _OTHER_SPELLINGS[script]
    longest_first = sorted(letters, key=len, reverse=True)
    return regex.compile("|".join(map(regex.escape, longest_first))), letters


def _to_arabic(word: str, script: str) -> str | None:
    """A vowel that opens a syllable gets a hamza, which the other scripts leave out."""
    if script == "Arab":
        return word if set(word) <= {*_ALPHABETS["Arab"], _HAMZA} else None
    pattern, letters = _spellings(script)
    found = pattern.findall(word)
    if "".join(found) != word:
        return None
    return _MISSING_HAMZA.sub(_HAMZA, "".join(map(letters.__getitem__, found))).replace("'", "")


def _from_arabic(word: str, script: str) -> str:
    if script == "Arab":
        return word
    word = word.removeprefix(_HAMZA)
    if script == "Latn":
        word = _LATIN_DIGRAPH.sub(_APOSTROPHE, word)
    letters = dict(zip(_ALPHABETS["Arab"], _ALPHABETS[script], strict=True))
    word = word.translate(str.maketrans({**letters, _HAMZA: _APOSTROPHE}))
    return regex.sub("(?<=[аәеиоуөү])'", "", word).replace("йа", "я").replace("йу", "ю")
