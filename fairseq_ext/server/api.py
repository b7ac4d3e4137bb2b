"""The endpoints: LibreTranslate's, and `/review`. Their docstrings are the OpenAPI docs."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from fairseq_ext.errors import InputError
from fairseq_ext.formats.documents.base import Document
from fairseq_ext.formats.documents.reading import SUFFIXES, read_document
from fairseq_ext.server import schemas
from fairseq_ext.server.batching import Batcher, Places
from fairseq_ext.server.catalogue import AUTO, Catalogue
from fairseq_ext.server.directions import Direction
from fairseq_ext.server.downloads import KEPT_MINUTES, Downloads
from fairseq_ext.server.forms import MOST_TEXTS, read_fields
from fairseq_ext.server.settings import Settings

_LINE_BREAK = re.compile(r"(\r\n?|\n)")
_MOST_FILES = 4  # at a time; a parsed file takes far more memory than its size
_FILE_CHARACTERS = 20  # times as many as a text may have


class Api:
    def __init__(self, directions: Sequence[Direction], settings: Settings) -> None:
        self._catalogue, self._settings = Catalogue(directions), settings
        self._batchers = {each: Batcher(each.translator.concurrency) for each in directions}
        self._downloads = Downloads()
        self._queue = Places(settings.max_queue, "requests")
        self._files = Places(_MOST_FILES, "files")

    async def translate(self, request: Request) -> Response:
        """Translate a text or a list of texts, using the server's memory and glossary."""
        asked = await read_fields(request, schemas.TranslateRequest, self._settings.api_key)
        texts = [asked.q] if isinstance(asked.q, str) else asked.q
        if len(texts) > MOST_TEXTS:
            raise HTTPException(413, f"a request may have up to {MOST_TEXTS:,} texts")
        self._check_length(texts)
        translations, detections = list(texts), []
        chosen: dict[Direction, list[int]] = defaultdict(list)
        for index, text in enumerate(texts):
            direction = self._catalogue.choose(asked.source, asked.target, text)
            if asked.source == AUTO:
                guess = self._catalogue.detect(text, [direction.source, direction.target])[0]
                detections.append(guess)
                is_source = guess["language"] == self._catalogue.code(direction.source)
                if guess["confidence"] > 90 and not is_source:
                    continue  # It is in the target language already.
            chosen[direction].append(index)

        convert = self._translate_html if asked.format == "html" else self._translate_texts
        with self._queue.take():
            for direction, indices in chosen.items():
                results = await convert(request, direction, [texts[index] for index in indices])
                for index, result in zip(indices, results, strict=True):
                    translations[index] = result

        answer: dict[str, list[Any]] = {"translatedText": translations}
        if asked.source == AUTO:
            answer["detectedLanguage"] = detections
        if asked.alternatives:
            answer["alternatives"] = [[] for _ in texts]
        if isinstance(asked.q, str):
            return JSONResponse({name: values[0] for name, values in answer.items()})
        return JSONResponse(answer)

    async def review(self, request: Request) -> Response:
        """Translate a text. For each line, give what `fairseq-ext translate --json` prints: its
        origin, confidence, flags, terms, near matches and sentences. Here each sentence also has
        its own `origin` and `matches`."""
        asked = await read_fields(request, schemas.ReviewRequest, self._settings.api_key)
        self._check_length([asked.q])
        direction = self._catalogue.choose(asked.source, asked.target, asked.q)
        lines = _LINE_BREAK.split(asked.q)[::2]
        with self._queue.take():
            reviews = await self._review_lines(request, direction, lines)
        return JSONResponse({"lines": reviews})

    async def translate_file(self, request: Request) -> Response:
        """Translate a file, changing only its text, and give the address of the result."""
        try:
            asked = await read_fields(request, schemas.FileRequest, self._settings.api_key)
            with self._files.take(), self._queue.take():
                return await self._translate_file(request, asked)
        finally:
            await request.close()  # the upload's temporary file

    async def download_file(self, token: str, name: str) -> Response:
        """Fetch a translated file. Its address can't be guessed, so no key is needed."""
        if (content := self._downloads.get(token)) is None:
            raise HTTPException(404, f"no such file; one is kept for {KEPT_MINUTES} minutes")
        disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
        return Response(
            content, 200, {"Content-Disposition": disposition}, "application/octet-stream"
        )

    async def suggest(self, request: Request) -> Response:
        """Store a corrected translation in the memory. It is on disk before the answer is sent,
        and applies to the next request."""
        asked = await read_fields(request, schemas.SuggestRequest, self._settings.api_key)
        self._check_length([asked.q, asked.s])
        direction = self._catalogue.choose(asked.source, asked.target, asked.q)
        if not direction.corrections:
            raise HTTPException(403, "to keep corrections, start the server with --memory FILE.tsv")
        sources, targets = _rows(asked.q), _rows(asked.s)
        if not sources or len(sources) != len(targets):
            raise InputError("q and s must both hold text, in the same number of lines")
        with self._queue.take():
            try:
                await asyncio.to_thread(direction.correct, zip(sources, targets, strict=True))
            except OSError as error:
                raise HTTPException(507, f"can't write to the memory: {error.strerror}") from None
        return JSONResponse({"success": True})

    async def detect(self, request: Request) -> Response:
        """Guess which of the server's languages a text is in. Confidence is from 0 to 100."""
        asked = await read_fields(request, schemas.DetectRequest, self._settings.api_key)
        return JSONResponse(self._catalogue.detect(asked.q))

    async def languages(self) -> Response:
        """List the languages, each with those that it can be translated into."""
        return JSONResponse(self._catalogue.describe())

    async def settings(self) -> Response:
        """Say what the server accepts, and whether it needs a key."""
        first = self._catalogue.directions[0]
        described = {each["tag"]: each for each in self._catalogue.describe()}
        return JSONResponse(
            {
                "apiKeys": bool(self._settings.api_key),
                "keyRequired": bool(self._settings.api_key),
                "charLimit": self._settings.max_characters,
                "fileMegabytes": self._settings.max_file_megabytes,
                "filesTranslation": True,
                "supportedFilesFormat": SUFFIXES,
                "frontendTimeout": 300,
                "suggestions": first.corrections is not None,
                "language": {
                    "source": described[first.source.tag],
                    "target": described[first.target.tag],
                },
            }
        )

    async def health(self) -> Response:
        """Say that the server is ready."""
        return JSONResponse({"status": "ok"})

    def _check_length(self, texts: list[str], times: int = 1) -> None:
        limit = times * self._settings.max_characters
        if (length := sum(map(len, texts))) > limit:
            raise HTTPException(413, f"the text has {length:,} characters; the limit is {limit:,}")

    async def _translate_lines(
        self, request: Request, direction: Direction, lines: list[str]
    ) -> list[str]:
        batcher = self._batchers[direction]
        return await batcher.map(direction.translate, lines, request.is_disconnected)

    async def _review_lines(
        self, request: Request, direction: Direction, lines: list[str]
    ) -> list[dict[str, Any]]:
        batcher = self._batchers[direction]
        return await batcher.map(direction.review, lines, request.is_disconnected)

    async def _translate_texts(
        self, request: Request, direction: Direction, texts: list[str]
    ) -> list[str]:
        split = list(map(_LINE_BREAK.split, texts))  # lines, with the breaks between them
        lines = [line for parts in split for line in parts[::2]]
        found = iter(await self._translate_lines(request, direction, lines))
        for parts in split:
            parts[::2] = [next(found) for _ in parts[::2]]
        return list(map("".join, split))

    async def _translate_html(
        self, request: Request, direction: Direction, texts: list[str]
    ) -> list[str]:
        def read(text: str) -> Document:
            # The byte-order mark overrides any charset that the text declares.
            return read_document(text.encode("utf-8-sig"), "q.html", direction.translator.languages)

        documents = await asyncio.to_thread(list, map(read, texts))
        lines = [line for document in documents for line in document.lines]
        found = iter(await self._translate_lines(request, direction, lines))

        def write(document: Document) -> str:
            return document.translated([next(found) for _ in document.lines]).decode("utf-8-sig")

        return await asyncio.to_thread(list, map(write, documents))

    async def _translate_file(self, request: Request, asked: schemas.FileRequest) -> Response:
        name = PurePath((asked.file.filename or "").replace("\\", "/"))
        content = await asked.file.read()

        async def read(direction: Direction) -> Document:
            languages = direction.translator.languages
            return await asyncio.to_thread(read_document, content, name.name, languages)

        # A file's text shows its language, but can't be read without assuming one.
        assumed = self._catalogue.choose(asked.source, asked.target, "")
        document = await read(assumed)
        direction = self._catalogue.choose(asked.source, asked.target, " ".join(document.lines))
        if direction is not assumed:
            document = await read(direction)
        self._check_length(lines := document.lines, _FILE_CHARACTERS)

        answer: dict[str, object] = {}
        if asked.review:
            reviews = await self._review_lines(request, direction, lines)
            found, answer["lines"] = list(map(itemgetter("translation"), reviews)), reviews
        else:
            found = await self._translate_lines(request, direction, lines)
        token = self._downloads.add(await asyncio.to_thread(document.translated, found))
        suffix = ".po" if name.suffix.lower() == ".pot" else name.suffix  # no longer a template
        new_name = quote(f"{name.stem}.{direction.target.code}{suffix}", safe="")
        answer["translatedFileUrl"] = f"{request.base_url}download_file/{token}/{new_name}"
        return JSONResponse(answer)


def _rows(text: str) -> list[str]:
    """Split a correction into the lines that hold text, with spaces for tabs."""
    return [row for line in text.replace("\t", " ").splitlines() if (row := line.strip())]
