"""Keeps translated files in memory until they are fetched."""

import asyncio
import secrets

KEPT_MINUTES = 30
_MOST_BYTES, _MOST_FILES = 500_000_000, 1000


class Downloads:
    """Files under names that can't be guessed. When it is full, the oldest go first."""

    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}

    def add(self, content: bytes) -> str:
        room = _MOST_BYTES - len(content)
        while len(self._files) >= _MOST_FILES or sum(map(len, self._files.values())) > max(room, 0):
            del self._files[next(iter(self._files))]
        token = secrets.token_urlsafe()
        self._files[token] = content
        asyncio.get_running_loop().call_later(60 * KEPT_MINUTES, self._files.pop, token, None)
        return token

    def get(self, token: str) -> bytes | None:
        return self._files.get(token)
