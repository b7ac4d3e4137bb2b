"""Times `translate` on one text saved in each document format, beside the same lines piped in.

python benchmarks/documents.py MODEL TEXT --lines 5000
"""

import sys
import time
from argparse import ArgumentParser
from html import escape
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import docx
from measure import measure

from fairseq_ext import Translator
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.text.languages import Language
from fairseq_ext.translation.documents import translate_document


def documents(lines: list[str]) -> dict[str, bytes]:
    """A file of each kind, with a paragraph, cue or message for each line."""
    timings = (time.strftime("%H:%M:%S", time.gmtime(n)) for n in range(len(lines)))
    cues = [
        f"{n}\n{at}.000 --> {at}.900\n{line}\n\n"
        for n, (at, line) in enumerate(zip(timings, lines, strict=True), 1)
    ]
    quoted = (line.replace("\\", "\\\\").replace('"', '\\"') for line in lines)
    units = (
        f'<trans-unit id="{n}"><source>{escape(line)}</source></trans-unit>\n'
        for n, line in enumerate(lines)
    )
    texts = {
        "txt": "\n".join(lines),
        "srt": "".join(cues),
        "vtt": "WEBVTT\n\n" + "".join(cues),
        "po": "".join(f'msgid "{line}"\nmsgstr ""\n\n' for line in quoted),
        "xlf": f'<xliff version="1.2"><file><body>{"".join(units)}</body></file></xliff>',
        "md": "\n\n".join(lines),
        "html": "".join(f"<p>{escape(line)}</p>\n" for line in lines),
    }
    word = docx.Document()
    last = word.add_paragraph()
    for line in lines:
        last.insert_paragraph_before(line)
    word.save(file := BytesIO())
    return {suffix: text.encode() for suffix, text in texts.items()} | {"docx": file.getvalue()}


def format_seconds(content: bytes, name: str, languages: tuple[Language, Language]) -> float:
    """The CPU time of reading and writing, around an engine that only adds a mark to each line."""
    start = time.process_time()
    translate_document(content, name, lambda lines: [f"{line}。" for line in lines], languages)
    return time.process_time() - start


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("text", type=Path, help="a sentence on each line")
    parser.add_argument("--lines", type=int, default=5000)
    args = parser.parse_args()
    files = documents(list(dict.fromkeys(read_lines(args.text)))[: args.lines])
    languages = Translator.load(args.model).languages
    command = [Path(sys.executable).with_name("fairseq-ext"), "translate", args.model]
    print("| input | CPU s | of which the format | peak MB |\n|---|---|---|---|")
    with TemporaryDirectory() as folder:
        for suffix, content in files.items():
            path = Path(folder, f"text.{suffix}")
            path.write_bytes(content)
            if suffix == "txt":
                run = measure(command, stdin=path)
                print(f"| standard input | {run.cpu_seconds:.1f} | | {run.peak_megabytes:.0f} |")
            run = measure([*command, path, "--out", Path(folder, "out")])
            own = format_seconds(content, path.name, languages)
            print(f"| {suffix} | {run.cpu_seconds:.1f} | {own:.2f} | {run.peak_megabytes:.0f} |")


if __name__ == "__main__":
    main()
