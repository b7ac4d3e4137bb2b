"""HTML pages and fragments. The source is edited in place, so what isn't text keeps its bytes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html import escape, unescape
from html.parser import HTMLParser
from itertools import accumulate, pairwise, takewhile

from fairseq_ext.formats.charsets import decode_declared
from fairseq_ext.formats.documents.base import Document, declaring_utf8, is_right_to_left, splice
from fairseq_ext.formats.documents.passages import Kind, Passage, Piece, Tag, has_letters
from fairseq_ext.formats.documents.wrapping import soften_breaks
from fairseq_ext.text.languages import canonical_code


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


#: Elements that a sentence runs through. Any other ends it.
_INLINE = _names(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i img ins kbd mark math nobr q "
    "ruby rp rt s samp small span strike strong sub sup svg time tt u var wbr"
)
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_NOT_PROSE = _names("code kbd math pre rp rt samp script style svg textarea tt var xmp")
_MAY_STAY_OPEN = _names("dd dt li option p rp rt td th tr")
_LISTS = _names("dl ol table ul")
_READABLE = _names("alt aria-description aria-label label placeholder title")
_READABLE_META = _names(
    "description keywords og:description og:title twitter:description twitter:title"
)
_ATTRIBUTE = re.compile(r"""(?<=[\s"'/])([^\s/>=]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")
_CHARSET = r"""(?i)<(meta\s[^<>]*charset|\?xml\s[^<>]*encoding)\s*=\s*["']?(?P<name>[\w-]+)"""
_PHP = r"<\?(?:(?i:php)\b|=)(?s:.*?)(?:\?>|\Z)"
# What a template engine would replace. Escaping or translating it would break the template.
_TEMPLATE = re.compile(
    r"(?s)(\{\{(?:(?!\{\{).)*?\}\}+|\{%(?:(?!\{%).)*?%\}|<%(?:(?!<%).)*?%>|" + _PHP + ")"
)
# Such parts may be the two ends of a condition or a loop.
_STATEMENT = re.compile(r"(?i)\{%|<%(?!=)|<\?php(?!\s+echo\b)")


@dataclass
class Markup:
    """Source that isn't text. If it is a start tag, its attributes may get new values."""

    raw: str
    changes: dict[str, Passage | str] = field(default_factory=dict)

    def __str__(self) -> str:
        values = {
            name: change if isinstance(change, str) else _text(change.translation)
            for name, change in self.changes.items()
            if isinstance(change, str) or change.is_changed
        }

        def replace(attribute: re.Match[str]) -> str:
            value = values.pop(attribute[1].lower(), None)
            return attribute[0] if value is None else f"{attribute[1]}={_quoted(value)}"

        if not values:
            return self.raw
        tag = _ATTRIBUTE.sub(replace, self.raw)
        added = "".join(f" {name}={_quoted(value)}" for name, value in values.items())
        return re.sub(r"(?=\s*/?>$)", lambda _: added, tag, count=1)


def _quoted(value: str) -> str:
    return '"' + value.replace('"', "&quot;") + '"'


def _text(pieces: list[Piece]) -> str:
    return "".join(
        escape(piece, quote=False) if isinstance(piece, str) else str(piece.value)
        for piece in pieces
    )


def _read_text(text: str, decode: Callable[[str], str] = unescape) -> list[Piece]:
    """The characters that a stretch of source stands for, and its templates."""
    parts = enumerate(_TEMPLATE.split(text))
    return [_template(part) if index % 2 else decode(part) for index, part in parts]


def _template(source: str) -> Tag:
    return Tag(Kind.ORDERED if _STATEMENT.match(source) else Kind.LONE, source)


@dataclass
class Token:
    start: int
    #: `OPEN` and `CLOSE` for an element's tags, `LONE` for other markup, and None for text.
    kind: Kind | None
    name: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    raw: str = ""

    @property
    def is_content_type(self) -> bool:
        field_name = self.attributes.get("http-equiv", "")
        return self.name == "meta" and field_name.lower() == "content-type"


class _Tokeniser(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self._line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self.tokens: list[Token] = []

    def _add(self, kind: Kind | None, name: str = "") -> Token:
        line, column = self.getpos()
        self.tokens.append(Token(self._line_starts[line - 1] + column, kind, name))
        return self.tokens[-1]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        token = self._add(Kind.LONE if tag in _VOID else Kind.OPEN, tag)
        token.attributes = {name: value or "" for name, value in reversed(attrs)}

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        self.tokens[-1].kind = Kind.LONE

    def handle_endtag(self, tag: str) -> None:
        self._add(Kind.CLOSE, tag)

    def handle_data(self, data: str) -> None:
        if not self.tokens or self.tokens[-1].kind is not None:
            self._add(None)

    def handle_comment(self, data: str) -> None:
        self._add(Kind.LONE, "!")

    handle_pi = handle_decl = unknown_decl = handle_comment  # type: ignore[assignment]


def tokenise(text: str) -> list[Token]:
    """Tags and the text between them. What follows a tag that never ends is one piece of markup."""
    tokeniser = _Tokeniser(text)
    # PHP runs before a browser sees the page, so its quotes and angle brackets are no markup.
    masked = re.sub(_PHP, lambda code: re.sub(".", "x", code[0]), text)
    tokeniser.feed(masked + "<br>")  # The parser holds back text until it sees a tag.
    tokeniser.handle_comment("")
    tokens = [token for token in tokeniser.tokens if token.start < len(text)]
    for token, following in pairwise([*tokens, Token(len(text), None)]):
        token.raw = text[token.start : following.start]
    return tokens


class Elements:
    """Turns tags into pieces, and adds their readable attributes to a document's passages."""

    def __init__(self, document: Document) -> None:
        self._document = document
        #: A page that is labelled wrongly as a whole is translated all the same.
        self._own_languages = {"", document.source.code}

    def is_kept(self, token: Token) -> bool:
        """Whether an element is code, is marked not to be translated, or is in another language."""
        language = canonical_code(token.attributes.get("lang", ""))
        if token.name in ("html", "body"):
            self._own_languages.add(language)
            return False
        return (
            token.name in _NOT_PROSE
            or token.attributes.get("translate", "").lower() == "no"
            or "notranslate" in token.attributes.get("class", "").split()
            or language not in self._own_languages
        )

    def tag(self, token: Token, is_whole: bool = False) -> Tag:
        """Makes a token's piece. With `is_whole`, `token.raw` is a whole element to keep."""
        is_fixed = is_whole or re.search(_PHP, token.raw)
        markup = Markup(token.raw, {} if is_fixed else self._changes(token))
        if token.name == "!":
            return Tag(Kind.ORDERED, markup)
        if token.name not in _INLINE or token.kind is None:
            return Tag(Kind.BREAK, markup, token.name)
        return Tag(Kind.LONE if is_whole else token.kind, markup, token.name)

    def _changes(self, token: Token) -> dict[str, Passage | str]:
        """New values for a tag's readable attributes, language, direction and encoding."""
        given, target = token.attributes, self._document.target
        readable = set(_READABLE)
        is_button = given.get("type", "").lower() in ("button", "reset", "submit")
        # A form sends the value of a button that has a name.
        if token.name == "input" and is_button and "name" not in given:
            readable.add("value")
        subject = given.get("name", given.get("property", "")).lower()
        if token.name == "meta" and subject in _READABLE_META:
            readable.add("content")
        changes: dict[str, Passage | str] = {
            name: self._document.add(_read_text(value, decode=str))
            for name, value in given.items()
            if name in readable
        }
        is_root = token.name == "html" and token.kind is Kind.OPEN
        for name in ("lang", "xml:lang"):
            if name in given or (is_root and name == "lang"):
                changes[name] = target.tag
        direction, before = (
            "rtl" if is_right_to_left(language) else "ltr"
            for language in (target, self._document.source)
        )
        if direction != before and (is_root or given.get("dir", "").lower() == before):
            changes["dir"] = direction
        if token.name == "meta" and "charset" in given:
            if given["charset"].lower() != "utf-8":
                changes["charset"] = "utf-8"
        elif token.is_content_type:
            content = re.sub(r"(?i)(?<=charset=)(?!utf-8)[\w-]+", "utf-8", given.get("content", ""))
            if content != given.get("content"):
                changes["content"] = escape(content)
        return changes


def end_of_element(tokens: list[Token], start: int) -> int:
    """The position after the last token of the element that begins at `start`."""
    name = tokens[start].name
    if tokens[start].kind is not Kind.OPEN:
        return start + 1
    opened = Counter([name])
    for index in range(start + 1, len(tokens)):
        token = tokens[index]
        if token.kind is Kind.OPEN:
            if token.name == name in _MAY_STAY_OPEN and not any(opened[n] for n in _LISTS):
                return index
            opened[token.name] += 1
        elif token.kind is Kind.CLOSE and opened[token.name]:
            opened[token.name] -= 1
            if not opened[name]:
                return index + 1
        elif token.kind is Kind.CLOSE and name != "pre" and token.name not in _INLINE:
            return index  # The end of a parent ends its children.
    return len(tokens)


def part_links(pieces: list[Piece]) -> Iterator[Piece]:
    """Puts a break between links that no word joins, as in a menu."""
    is_in_link = False
    for piece in pieces:
        if isinstance(piece, Tag) and piece.name == "a":
            is_in_link = piece.kind is Kind.OPEN
        elif not is_in_link and has_letters([piece]):
            yield from pieces
            return
    for piece in pieces:
        is_link = isinstance(piece, Tag) and piece.name == "a"
        yield Tag(Kind.BREAK, piece.value) if isinstance(piece, Tag) and is_link else piece


class HtmlText:
    """HTML source, whose passages are added to a document."""

    def __init__(self, text: str, document: Document) -> None:
        self._text = text
        self._tokens = tokenise(text)
        self._blocks: list[tuple[list[tuple[Token, list[Piece]]], Passage]] = []
        block: list[tuple[Token, list[Piece]]] = []
        for token, pieces in self._pieces(Elements(document)):
            block.append((token, pieces))
            if isinstance(tag := pieces[-1], Tag) and tag.kind is Kind.BREAK and tag.name != "br":
                self._add(block, document)
                block = []
        self._add(block, document)

    def _pieces(self, elements: Elements) -> Iterator[tuple[Token, list[Piece]]]:
        index = 0
        while index < len(self._tokens):
            token, end = self._tokens[index], index + 1
            if token.kind is None:
                yield token, _read_text(token.raw)
            elif token.kind is not Kind.CLOSE and elements.is_kept(token):
                end = end_of_element(self._tokens, index)
                token.raw = "".join(inner.raw for inner in self._tokens[index:end])
                yield token, [elements.tag(token, is_whole=True)]
            else:
                yield token, [elements.tag(token)]
            index = end

    def _add(self, block: list[tuple[Token, list[Piece]]], document: Document) -> None:
        pieces = [piece for _, its_pieces in block for piece in its_pieces]
        self._blocks.append((block, document.add(part_links(soften_breaks(pieces)))))

    def __str__(self) -> str:
        return splice(self._text, self._edits())

    def _edits(self) -> Iterator[tuple[int, int, str]]:
        fixed_space = "&nbsp;" if "&nbsp;" in self._text else "\xa0"
        for block, passage in self._blocks:
            if passage.is_changed:
                last = block[-1][0]
                text = _text(passage.translation).replace("\xa0", fixed_space)
                yield block[0][0].start, last.start + len(last.raw), text
                continue
            for token, pieces in block:
                if token.kind is not None:
                    yield token.start, token.start + len(token.raw), _text(pieces)


class Html(Document):
    def read(self) -> None:
        self._html = HtmlText(
            decode_declared(self.content, self.name, self.encoding, _CHARSET), self
        )

    def write(self) -> bytes:
        text = str(self._html) if self._mark else declaring_utf8(str(self._html))
        # Whatever showed the source correctly may not expect UTF-8, unless the source needed it.
        becomes_utf8 = self.content.isascii() or (self.encoding != "utf-8" and not self._mark)
        if becomes_utf8 and not text.isascii():
            text = _with_charset(text)
        return self.encode(text)


def _with_charset(text: str) -> str:
    """Declares UTF-8 in a page that declares no encoding. A fragment is left as it is."""
    tokens = tokenise(text)
    if any(map(_declares_charset, tokens)):
        return text
    tags = (token for token in tokens if token.kind is Kind.OPEN)
    place = None
    for tag in takewhile(lambda tag: tag.name != "svg", tags):  # A picture has a <title> too.
        if tag.name in ("html", "head"):
            place = tag.start + len(tag.raw)
        elif tag.name in ("title", "body"):
            place = place or tag.start
            break
    return text if place is None else splice(text, [(place, place, '<meta charset="utf-8"/>')])


def _declares_charset(token: Token) -> bool:
    if token.is_content_type and "charset" in token.attributes.get("content", "").lower():
        return True
    return token.name == "meta" and "charset" in token.attributes
