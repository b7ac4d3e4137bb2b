"""The characters that stand for hidden text while a sentence is translated."""

import regex

#: Unicode keeps these noncharacters for a program's own use, so no text needs them.
PLACEHOLDERS = "".join(map(chr, range(0xFDD0, 0xFDF0)))
PLACEHOLDER = regex.compile(f"[{PLACEHOLDERS}]")
