"""What every request passes through: checks on its Host, Origin and size, and error handling."""

import asyncio
import logging
import socket
import traceback
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fairseq_ext.server.settings import Settings, is_loopback

_POLICY = (
    b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    b"require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]
_SILENCE = 30  # seconds that a client may pause while it sends a body
_FIELDS_BYTES = 1 << 14  # room for what surrounds a text or a file
_BYTES_PER_CHARACTER = 12  # at worst, as `%F0%9F%98%80` or `\ud83d\ude00`
_log = logging.getLogger(__name__)


def refusal(error: HTTPException) -> JSONResponse:
    """Answer as LibreTranslate does."""
    message = error.detail.encode(errors="replace").decode()
    return JSONResponse({"error": message}, error.status_code, error.headers)


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        names = [*settings.allowed_hosts, settings.host]
        self._names = {*map(str.lower, names), socket.gethostname().lower()}
        self._is_ours = lru_cache(64)(self._is_our_host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            headers = dict(scope["headers"])
            self._check_sender(headers)
            limited = await self._limited(scope, headers, receive)
            await self._app(scope, limited, send_with_headers)
        except HTTPException as error:
            await refusal(error)(scope, receive, send_with_headers)
        except Exception as error:
            if not isinstance(error, ClientDisconnect):
                # Not the exception's message, which may quote a user's text.
                frames = "".join(traceback.format_tb(error.__traceback__))
                _log.error("a request failed with %s at\n%s", type(error).__name__, frames)
            if not started:
                failure = HTTPException(500, "the server failed; its log says where")
                await refusal(failure)(scope, receive, send_with_headers)

    def _check_sender(self, headers: dict[bytes, bytes]) -> None:
        """Refuse what another site's page makes a browser send, also by DNS rebinding."""
        host = headers.get(b"host", b"").decode("latin-1").lower()
        if not self._is_ours(host):
            raise HTTPException(403, "unknown Host; start the server with --allow-host NAME")
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        own = ("", f"http://{host}", f"https://{host}")
        if origin not in own and origin not in self._settings.allowed_origins:
            raise HTTPException(403, "unknown Origin; start the server with --allow-origin URL")

    def _is_our_host(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if is_loopback(name) or not self._settings.api_key:
                return is_loopback(name)
            return name in self._names or bool(ip_address(name))  # No one can rebind an address.
        except ValueError:
            return False

    async def _limited(
        self, scope: Scope, headers: dict[bytes, bytes], receive: Receive
    ) -> Receive:
        """Refuse a large body by its declared length, or else as soon as it passes the limit."""
        if scope["path"].rstrip("/") == "/translate_file":
            limit = self._settings.max_file_megabytes * 10**6
            message = f"a file may have up to {self._settings.max_file_megabytes:,} MB"
        else:
            limit = self._settings.max_characters * _BYTES_PER_CHARACTER
            message = f"a request may have up to {self._settings.max_characters:,} characters"
        left = limit + _FIELDS_BYTES
        declared = int(headers.get(b"content-length", 0))

        async def receive_limited() -> Message:
            nonlocal left
            try:
                async with asyncio.timeout(_SILENCE):
                    received = await receive()
            except TimeoutError:
                raise HTTPException(408, "the request stopped arriving") from None
            left -= len(received.get("body", b""))
            if left < 0:
                if received.get("more_body"):
                    await _discard_body(receive)
                raise HTTPException(413, message)
            return received

        if declared > left:
            if b"expect" not in headers:
                await _discard_body(receive)
            raise HTTPException(413, message)
        return receive_limited


async def _discard_body(receive: Receive) -> None:
    """Let a client finish sending, for a second. Many read no answer until they have."""
    with suppress(TimeoutError):
        async with asyncio.timeout(1):
            while (await receive()).get("more_body"):
                pass
