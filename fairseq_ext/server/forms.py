"""Reads a request's fields from JSON, a form or its URL, as LibreTranslate does."""

import json
import sys
from hmac import compare_digest
from typing import Any
from urllib.parse import parse_qsl

from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request

from fairseq_ext.errors import InputError
from fairseq_ext.server.schemas import FileRequest, Keyed

_JSON, _FORM, _MULTIPART = (
    "application/json", "application/x-www-form-urlencoded", "multipart/form-data"
)  # fmt: skip
MOST_TEXTS = 10_000
_MOST_FIELDS = 2 * MOST_TEXTS


def documented(body: type[Keyed]) -> dict[str, Any]:
    """Describe for OpenAPI a body that `read_fields` reads."""
    kinds = [_MULTIPART] if body is FileRequest else [_JSON, _FORM, _MULTIPART]
    content = {kind: {"schema": body.model_json_schema()} for kind in kinds}
    return {"requestBody": {"required": True, "content": content}}


async def read_fields[Body: Keyed](request: Request, body: type[Body], api_key: str | None) -> Body:
    """Check the request's key, and then its fields."""
    try:
        fields = await _fields(request)
    except ValueError, RecursionError:
        raise InputError("the request is neither valid JSON nor a form, in UTF-8") from None
    if api_key:
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        given = str(fields.get("api_key") or bearer).encode(errors="replace")
        if not compare_digest(given, api_key.encode()):
            raise HTTPException(403, "Invalid API key" if given else "this server needs an API key")
    try:
        return body.model_validate({k: v for k, v in fields.items() if v is not None})
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "missing":
            raise InputError(f"Invalid request: missing {first['loc'][0]} parameter") from None
        raise InputError(f"Invalid request: {first['loc'][0]}: {first['msg']}") from None


async def _fields(request: Request) -> dict[str, Any]:
    kind = request.headers.get("content-type", "").lower()
    items: list[tuple[str, Any]] = _decode(request.scope["query_string"])
    if kind.startswith(_MULTIPART):
        # The guard has limited the size already.
        form = await request.form(max_files=1, max_fields=_MOST_FIELDS, max_part_size=sys.maxsize)
        items += form.multi_items()
    elif (content := await request.body()).startswith(b"{") or kind.startswith(_JSON):
        if not isinstance(fields := json.loads(content), dict):
            raise ValueError
        return dict(items) | fields
    else:
        items += _decode(content)
    texts = [value for name, value in items if name == "q"]
    return dict(items) | ({"q": texts} if len(texts) > 1 else {})


def _decode(form: bytes) -> list[tuple[str, str]]:
    if not form:
        return []
    return parse_qsl(form.decode(), True, errors="strict", max_num_fields=_MOST_FIELDS)
