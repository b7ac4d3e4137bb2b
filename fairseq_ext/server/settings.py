"""Where a server listens, whom it answers and how much it accepts."""

from collections.abc import Collection
from dataclasses import dataclass, field
from ipaddress import ip_address

from fairseq_ext.errors import InputError

KEY_VARIABLE = "FAIRSEQ_EXT_API_KEY"
_SHORTEST_KEY = 16


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 5000
    api_key: str | None = field(default=None, repr=False)
    #: Names under which the server is reached, besides its address and the machine's name.
    allowed_hosts: Collection[str] = ()
    #: Other sites whose pages may call the API.
    allowed_origins: Collection[str] = ()
    max_characters: int = 100_000
    max_file_megabytes: int = 20
    #: Requests that may be waiting or under way.
    max_queue: int = 256

    def __post_init__(self) -> None:
        advice = (
            f"set {KEY_VARIABLE} or give --api-key-file. To make a key: "
            "python -c 'import secrets; print(secrets.token_urlsafe())'"
        )
        if self.api_key is not None:
            if len(self.api_key) < _SHORTEST_KEY:
                raise InputError(f"an API key needs {_SHORTEST_KEY} characters or more; {advice}")
        elif names := [name for name in (self.host, *self.allowed_hosts) if not is_loopback(name)]:
            raise InputError(f"other machines can reach {names[0]!r}, so it needs a key; {advice}")
