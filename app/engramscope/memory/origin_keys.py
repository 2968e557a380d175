"""The keys of origins. An origin is who is behind many sources: an agent, a host or a file."""

import re
from functools import lru_cache
from urllib.parse import urlsplit

_BARE_HOST = re.compile(
    r"(www\.[\w.-]+|[\w.-]+\.(com|org|net|edu|gov|io))(/\S*)?|[\w-]+(\.[\w-]+)*\.[a-z]{2}/\S*", re.I
)
_FILE = re.compile(r"(.+\.[a-z][a-z0-9]{1,7})(?:#.*|:\d+)?", re.I)


@lru_cache(maxsize=4096)
def place_of(ref: str) -> str:
    """The key of the host or file that a source's `ref` names. Empty where it names neither."""
    if "://" in ref or _BARE_HOST.fullmatch(ref):
        try:
            address = urlsplit(ref if "://" in ref else f"//{ref}")
        except ValueError:
            return ""
        if address.scheme == "file":
            return f"file:{address.path}"
        return f"host:{address.hostname.removeprefix('www.')}" if address.hostname else ""
    file = _FILE.fullmatch(ref)
    return f"file:{file[1]}" if file and "@" not in ref else ""


def origin_keys(place: str, agent: str, text: str) -> list[str]:
    """A source's origins, the most specific first. With no place and no agent, it goes by its own name."""
    return list(filter(None, [place, agent and f"agent:{agent}"])) or [f"source:{text}"]
