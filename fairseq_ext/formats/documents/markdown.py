"""CommonMark with GitHub's tables. Only the text of paragraphs, headings and cells is replaced."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from fairseq_ext.formats.documents import html
from fairseq_ext.formats.documents.base import Document, line_end, splice
from fairseq_ext.formats.documents.passages import Kind, Passage, Piece, Tag, joined
from fairseq_ext.formats.documents.wrapping import soften_breaks

#: Other spaces, such as those that indent a Chinese paragraph, are text to CommonMark.
_SPACES = " \t\n"
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?=[\w\"#\[]).*?\n(\1|\.\.\.)[ \t]*$", re.S | re.M)
# Blocks that static-site generators keep as they are.
_VERBATIM = re.compile(
    r"""\{(?:%-?|\{[<%])\ *(?P<tag>highlight|comment|katex|mermaid)\b  # Jekyll's and Hugo's
        (?s:(?!\{(?:%-?|\{[<%])\ *(?P=tag)).)*? (?:end|/\ *)(?P=tag)\ *[-%>]+\}
      | \$\$[^$]+\$\$(?=[ \t]*$)                            # mathematics
      | import\ .+\ from\ ["'].+["'];?$                      # MDX
      | \*\[[^\[\]\n]+\]:                                    # an abbreviation
    """,
    re.VERBOSE | re.MULTILINE,
)
_ADMONITION = re.compile(r'(?:!!!|\?\?\?\+?) +\w|===\+? +"')
# The end of a link whose address is a template, in which CommonMark would allow no space.
_TEMPLATE_ADDRESS = r"\]\([^\s(){}]*\{[{%][^{}\n]*[}%]\}(?:[^\s(){}]|\{\{[^{}\n]*\}\})*\)"
_TEMPLATE_LINK = re.compile(rf"!?\[(?=[^\[\]]*{_TEMPLATE_ADDRESS})|{_TEMPLATE_ADDRESS}")
# Common extensions, which CommonMark would read as text.
_EXTENSION = re.compile(
    r"""\[\^[^\[\]\s]+\]:?                         # a footnote
      | (?<![^\n])\[(?:[ xX]|![A-Za-z]+)\](?!\S)   # a task's box, or an alert
      | (?<![^\n])(?::::|!!!).*                    # the fence of a container
      | \{\{[^{}]*\}\} | \{%[^{}]*%\} | \{:?\ ?[#.][^{}]*\}  # a template, or attributes
      | \$\$[^$]+\$\$ | \$(?=[^\s\d])[^$\n]+(?<=\S)\$(?!\w)  # mathematics
      | \[\[[^\[\]]+\]\] | \[TOC\] | (?<!\w):[a-z][a-z_]+:(?!\w)  # a wiki link, or an emoji
    """,
    re.VERBOSE,
)
_BARE_ADDRESS = re.compile(r"(?:https?://|www\.)[!-~]*[A-Za-z0-9/](?=[.,:;!?)]*(?!\S))")
_EMPHASIS = {"em": "*", "strong": "**", "s": "~~"}
_SPECIAL = re.compile(
    r"""[\\`*\[\]<~] | (?<![^\W_])_ | _(?![^\W_]) | &(?=\#?\w+;) | !$  # inside a line
      | ^[-+>\#=] | ^\d+[.)](?!\S) | (?<=\s)\#+$                     # at its ends
    """,
    re.VERBOSE,
)

Rule = Callable[[StateInline, bool], bool]


def _verbatim_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    found = _VERBATIM.match(state.src, state.bMarks[line] + state.tShift[line])
    if found and not silent:
        state.line = min(line + found[0].count("\n") + 1, end)
    return bool(found)


def _admonition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Reads a box or tab of MkDocs, whose indented body CommonMark would take for code."""
    found = _ADMONITION.match(state.src, state.bMarks[line] + state.tShift[line])
    if found and not silent:
        outer, state.blkIndent, state.line = state.blkIndent, state.sCount[line] + 4, line + 1
        state.push("admonition_open", "", 1)
        state.md.block.tokenize(state, line + 1, end)
        state.push("admonition_close", "", -1)
        state.blkIndent = outer
    return bool(found)


def _extension(state: StateInline, silent: bool) -> bool:
    place = state.src, state.pos, state.posMax
    found = _TEMPLATE_LINK.match(*place) or _EXTENSION.match(*place)
    if not found or (silent and found[0].startswith(("[", "]"))):
        return False
    if not silent:
        state.push("extension", "", 0)
    state.pos = found.end()
    return True


def _keeping_source(rule: Rule) -> Rule:
    """Makes an inline rule store the source that it has read in the last token that it adds."""

    def read(state: StateInline, silent: bool) -> bool:
        start = state.pos
        if not rule(state, silent):
            return False
        if not silent and state.tokens and not state.pending:
            token = state.tokens[-1]
            token.meta["source"] = state.src[start : state.pos]
            if rule in (rules_inline.link, rules_inline.image):
                bracket = state.src.index("[", start)
                end = state.md.helpers.parseLinkLabel(state, bracket)
                label, rest = state.src[bracket + 1 : end], state.src[end : state.pos]
                # A reference that is named by its text keeps that name.
                token.meta["end"] = f"][{label}]" if rest in ("]", "][]") else rest
        return True

    return read


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("text_join")
    for rule in (_verbatim_block, _admonition):
        parser.block.ruler.before("fence", rule.__name__, rule, {"alt": ["paragraph"]})
    parser.inline.ruler.before("link", "extension", _keeping_source(_extension))
    for name in ("link", "image", "autolink"):
        parser.inline.ruler.at(name, _keeping_source(getattr(rules_inline, name)))
    parser.inline.ruler.at("backticks", _keeping_source(rules_inline.backtick))
    return parser


@dataclass
class _Place:
    """Where a block's content stands in the source."""

    start: int
    end: int
    #: What begins each of its lines after the first, such as `> `.
    margin: str
    content: Passage | html.HtmlText
    source: str
    parent: str  # the type of the token that opens its block


class Markdown(Document):
    def read(self) -> None:
        self._text = self.decode()
        self._parser, self._elements = _parser(), html.Elements(self)
        self._references: dict[str, Any] = {}
        text = re.sub("\r\n?", "\n", self._text)
        self._lines = text.split("\n")
        ends = (end.end() for end in re.finditer("\r\n?|\n", self._text))
        self._line_starts = [0, *ends]
        if front := _FRONT_MATTER.match(text):
            text = "\n" * front[0].count("\n") + text[front.end() :]
        self._places: list[_Place] = []
        tokens = self._parser.parse(text, self._references)
        for before, token in pairwise([Token("", "", 0), *tokens]):
            if token.type in ("inline", "html_block") and token.content.strip():
                self._add(token, before.type if token.type == "inline" else "html")

    def _add(self, token: Token, parent: str) -> None:
        """Finds where a block's content stands in the source, and adds its passages."""
        assert token.map
        source = token.content.strip(_SPACES)
        rows, first = source.split("\n"), token.map[0]
        first += token.content[: token.content.index(source)].count("\n")
        line, offset = self._lines[first], self._line_starts[first]
        if parent in ("td_open", "th_open"):
            source = source.replace("|", r"\|")
            done = max(self._places[-1].end - offset, 0) if self._places else 0
            start = line.index(source, done)
            end, margin = offset + start + len(source), ""
        else:
            start = line.rindex(rows[0].strip(_SPACES))
            last, last_row = first + len(rows) - 1, rows[-1].strip(_SPACES)
            column = self._lines[last].rindex(last_row)
            end = self._line_starts[last] + column + len(last_row)
            margin = self._lines[last][:column].expandtabs(4) if len(rows) > 1 else ""
            if parent == "html":  # Its own indentation is part of its content.
                row = rows[-1].expandtabs(4)
                margin = margin.removesuffix(row.removesuffix(row.lstrip(_SPACES)))
        content: Passage | html.HtmlText
        if parent == "html":
            content = html.HtmlText(source, self)
        else:
            pieces = soften_breaks(self._pieces(token.children or []))
            content = self.add(html.part_links(pieces))
        self._places.append(_Place(offset + start, end, margin, content, source, parent))

    def _pieces(self, tokens: list[Token], is_kept: bool = False) -> Iterator[Piece]:
        """Turns inline tokens into pieces.

        A tag's value is its source. Emphasis is named as in HTML, with `*` before the name.
        """
        tags = [self._html_token(token) for token in tokens]
        index = 0
        while index < len(tokens):
            token, tag, end = tokens[index], tags[index], index + 1
            kind = Kind.OPEN if token.nesting > 0 else Kind.CLOSE
            if token.type in ("text", "text_special"):
                yield token.content if token.content.isprintable() else _verbatim(token)
            elif token.type == "softbreak":
                yield _soft_break(tokens[index - 1], tokens[min(end, len(tokens) - 1)])
            elif token.type == "hardbreak":
                yield Tag(Kind.BREAK, "  \n", "br")
            elif token.tag in _EMPHASIS:
                yield Tag(kind, token.markup, f"*{token.tag}")
            elif token.markup == "autolink":
                end += 2
                yield Tag(Kind.LONE, tokens[end - 1].meta["source"])
            elif token.tag == "a":
                yield Tag(kind, token.meta.get("end", "["), "a")
            elif token.type == "image":
                text = self.add(self._pieces(token.children or []))
                yield Tag(Kind.LONE, _Image(text, token.meta["source"], token.meta["end"]))
            elif token.type == "extension" and re.match(r"!?\[$|\]\(", token.meta["source"]):
                source = token.meta["source"]
                yield Tag(Kind.OPEN if source.endswith("[") else Kind.CLOSE, source, "a")
            elif token.type != "html_inline":
                source = token.meta["source"]
                is_label = token.type == "extension" and re.match(
                    r"\[[ xX!]|.*\]:$|\{:? ?#", source
                )
                yield Tag(Kind.BREAK if is_label else Kind.LONE, source)
            elif is_kept:
                yield Tag(Kind.LONE, token.content)
            elif tag.kind is Kind.OPEN and self._elements.is_kept(tag):
                end = html.end_of_element(tags, index)
                inside = self._pieces(tokens[index + 1 : end], is_kept=True)
                tag.raw += _write(joined(inside), _escape_all, _same_marks)
                yield self._elements.tag(tag, is_whole=True)
            else:
                yield self._elements.tag(tag)
            index = end

    def _html_token(self, token: Token) -> html.Token:
        found = html.tokenise(token.content) if token.type == "html_inline" else []
        return replace(found[0], raw=token.content) if found else html.Token(0, None)

    def write(self) -> bytes:
        return self.encode(splice(self._text, self._edits()))

    def _edits(self) -> Iterator[tuple[int, int, str]]:
        end = line_end(self._text)
        for place in self._places:
            if isinstance(place.content, html.HtmlText):
                text = str(place.content)
            elif place.content.is_changed or any(map(_has_changed, place.content.source)):
                text = self._spell(_part_addresses(place.content), place.parent)
            else:
                continue
            if place.parent in ("td_open", "th_open"):
                text = text.replace("|", r"\|") + " " * text.endswith("\\")
            if text != place.source:
                yield place.start, place.end, text.replace("\n", end + place.margin)

    def _spell(self, pieces: list[Piece], parent: str) -> str:
        """The plainest Markdown that parses as these pieces.

        Text may need escapes. Emphasis may need other marks: `_` doesn't work between Chinese
        characters, and nor does `*` between punctuation and a character.
        """
        pieces = _tidy_emphasis(pieces)
        safest = _write(pieces, _escape_all, _html_marks)
        if all(isinstance(piece, str) and not _SPECIAL.search(piece) for piece in pieces):
            return safest
        expected = self._render(safest, parent)
        spellings = _same_marks, _asterisks, _html_marks
        for marks, escape in product(spellings, (_as_it_is, _escape_all)):
            text = _write(pieces, escape, marks)
            if escape is _as_it_is and re.search(r"\n[-+*\d]", text):
                continue  # In a quotation, a list might begin here that elsewhere would not.
            if text == safest or self._render(text, parent) == expected:
                return text
        return safest

    def _render(self, text: str, parent: str) -> list[str]:
        """What a block's content means, in a form that can be compared."""
        text = f"# {text}" if parent == "heading_open" and "\n" not in text else text
        references = {"references": dict(self._references.get("references", {}))}
        meaning = []
        for block in self._parser.parse(text, references):
            meaning.append(block.type if block.children else block.type + block.content)
            for token in block.children or []:
                if token.type in ("text", "text_special"):
                    meaning += token.content
                elif token.tag in _EMPHASIS:
                    meaning.append(f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>")
                else:
                    source = token.meta.get("end", token.meta.get("source"))
                    meaning.append(source or token.content or token.type)
        return meaning


@dataclass
class _Image:
    text: Passage
    source: str
    end: str

    def __str__(self) -> str:
        if not self.text.is_changed:
            return self.source
        return f"![{_write(self.text.translation, _escape_all, _asterisks)}{self.end}"


def _has_changed(piece: Piece) -> bool:
    """Whether a tag holds text of its own that has been translated."""
    value = piece.value if isinstance(piece, Tag) else None
    if isinstance(value, _Image):
        return value.text.is_changed
    return isinstance(value, html.Markup) and str(value) != value.raw


def _part_addresses(passage: Passage) -> list[Piece]:
    """The translation, with spaces around bare addresses. Their links would run on without."""
    texts = (piece for piece in passage.source if isinstance(piece, str))
    addresses = {address for text in texts for address in _BARE_ADDRESS.findall(text)}
    pieces = list(passage.translation)
    for index, (piece, following) in enumerate(pairwise([*pieces, ""])):
        if not isinstance(piece, str):
            continue
        is_open = isinstance(following, Tag) and following.kind in (Kind.OPEN, Kind.LONE)
        for address in map(re.escape, addresses):
            piece = re.sub(rf"(?<=[^\0-~])(?={address})", " ", piece)
            piece = re.sub(rf"{address}(?=[^\0-~]{'|$' * is_open})", r"\g<0> ", piece)
        pieces[index] = piece
    return pieces


def _verbatim(token: Token) -> Piece:
    """An entity for an invisible character, such as `&nbsp;`, is kept as it is written."""
    return Tag(Kind.LONE, token.markup) if token.type == "text_special" else token.content


def _soft_break(before: Token, after: Token) -> Piece:
    """A line end is only wrapping, unless an extension needs a line of its own."""
    for token in (before, after):
        source = token.meta.get("source", "") if token.type == "extension" else ""
        if re.match(r"\[!|:::|!!!|\$\$|\{[%:]", source) or (token is after and source[-2:] == "]:"):
            return Tag(Kind.BREAK, "\n")
    if after.type == "text" and after.content.startswith(": "):  # a definition
        return Tag(Kind.BREAK, "\n")
    return "\n"


def _is_emphasis(piece: Piece) -> bool:
    return isinstance(piece, Tag) and str(piece.name).startswith("*")


def _tidy_emphasis(pieces: list[Piece]) -> list[Piece]:
    """Drops emphasis of nothing, and moves spaces at its edges outside, as Markdown requires."""
    tidy: list[Piece] = []
    for piece in pieces:
        last = tidy[-1] if tidy else ""
        if _is_emphasis(piece) and isinstance(piece, Tag) and piece.kind is Kind.CLOSE:
            if _is_opening(last):
                tidy.pop()
            elif isinstance(last, str) and last.endswith(" "):
                tidy[-1:] = last.rstrip(" "), piece, " "
            else:
                tidy.append(piece)
        elif isinstance(piece, str) and piece.startswith(" ") and _is_opening(last):
            tidy[-1:] = filter(None, (" ", last, piece.lstrip(" ")))
        else:
            tidy.append(piece)
    return joined(tidy)


def _is_opening(piece: Piece) -> bool:
    return isinstance(piece, Tag) and _is_emphasis(piece) and piece.kind is Kind.OPEN


def _as_it_is(text: str) -> str:
    return text


def _escape_all(text: str) -> str:
    def escape(special: re.Match[str]) -> str:
        mark = special[0]
        return f"{mark[:-1]}\\{mark[-1]}" if mark[0].isdigit() else f"\\{mark}"

    return _SPECIAL.sub(escape, text)


def _same_marks(tag: Tag) -> str:
    return tag.value


def _asterisks(tag: Tag) -> str:
    return _EMPHASIS[str(tag.name)[1:]]


def _html_marks(tag: Tag) -> str:
    return f"<{'/' * (tag.kind is Kind.CLOSE)}{str(tag.name)[1:]}>"


def _write(pieces: list[Piece], escape: Callable[[str], str], marks: Callable[[Tag], str]) -> str:
    return "".join(
        escape(piece)
        if isinstance(piece, str)
        else marks(piece)
        if _is_emphasis(piece)
        else str(piece.value)
        for piece in pieces
    )
