"""Gettext catalogues. Finished entries are kept, and the rest are translated and marked fuzzy."""

import re
from typing import Any

from translate.lang.data import languages
from translate.storage.pypo import pofile

from fairseq_ext.errors import InputError
from fairseq_ext.formats.charsets import decode_catalogue
from fairseq_ext.formats.documents.base import Document, line_end
from fairseq_ext.formats.documents.messages import message_pieces, needs_label
from fairseq_ext.formats.documents.passages import Passage

_MOST_FORMS = 6
#: By convention these are translated as the translators' own names and addresses.
_CREDITS = {"translator-credits", "translator_credits", "Your names", "Your emails"}


class Catalogue(Document):
    is_bilingual = True

    def read(self) -> None:
        text = decode_catalogue(self.content, self.name, self.encoding)
        self._line_end = line_end(text)
        text = re.sub("\r\n?", "\n", text)
        self._file = pofile.parsestring(f"{text}\n".encode())
        units = [unit for unit in self._file.unit_iter() if unit.source]
        self._check_entries(text)
        self.finished = {(str(u.source), *_forms(u.target)) for u in units if _is_finished(u)}
        self._forms = self._write_header(bool(self.finished))
        self._entries = [
            (unit, [self.add(message_pieces(form)) for form in _forms(unit.source)])
            for unit in units
            if not _is_finished(unit) and unit.source not in _CREDITS
        ]

    def _check_entries(self, text: str) -> None:
        """Refuses an entry with no `msgstr`. The parser would accept it, or drop a last one."""
        unfinished = re.search(r'^msgid .*+(\n\s*(msgid_plural )?".*+)*+(?!\s*msgstr)', text, re.M)
        if unfinished:
            number = text.count("\n", 0, unfinished.start()) + 1
            raise InputError(f"{self.name}:{number}: the entry has no msgstr")

    def _write_header(self, has_translations: bool) -> int:
        """Names the target language and its plural rule. Returns its number of plural forms."""
        file = self._file
        declared = file.parseheader().get("Language", "")
        declared = "" if declared == "LANGUAGE" else declared
        is_new = needs_label(self, declared, has_translations)
        if is_new:
            file.settargetlanguage(self.target.code)
        count, rule = file.getheaderplural()
        if rule and str(count).isdecimal() and (has_translations or not is_new):
            if not 1 <= int(count) <= _MOST_FORMS:
                raise InputError(f"{self.name}: Plural-Forms can't have nplurals={count}")
            return int(count)
        known = self.target.code if self.target.code != "zh" else "zh_CN"
        _, count, rule = languages.get(known, languages["en"])
        file.updateheaderplural(count, rule)
        return count

    def write(self) -> bytes:
        for unit, passages in self._entries:
            singular, plural = _text(passages[0]), _text(passages[-1])
            earlier = _forms(unit.target)
            if unit.hasplural():
                forms = [singular] * (self._forms > 1) + [plural] * max(self._forms - 1, 1)
                if not unit.isfuzzy():  # Someone has done some of the forms.
                    forms = [old or new for old, new in zip(earlier + forms, forms, strict=False)]
                unit.target = forms
            else:
                unit.target = singular
            for form in earlier:
                if form and form not in _forms(unit.target):
                    unit.addnote(f"Earlier translation: {form}", "translator")
            unit.prev_source = unit.prev_context = None  # They explained the earlier translation.
            unit.markfuzzy(False)
            flags = (line.removeprefix("#").rstrip() for line in unit.typecomments)
            unit.typecomments = [f"#, fuzzy{''.join(flags)}\n"]  # First, as gettext writes it.
        # Gettext rejects a byte-order mark.
        return bytes(self._file).replace(b"\n", self._line_end.encode())


def _forms(text: Any) -> list[str]:
    return list(map(str, getattr(text, "strings", [text])))


def _is_finished(unit: Any) -> bool:
    return all(_forms(unit.target)) and not unit.isfuzzy()


def _text(passage: Passage) -> str:
    return "".join(
        piece if isinstance(piece, str) else piece.value for piece in passage.translation
    )
