"""Digests of what an export wrote, by which the next one tells that from the user's own text.

They are part of the stored format: changing how one is computed needs a new FORMAT.
"""

import zlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from hashlib import sha256

from engramscope.wiki.links import Links
from engramscope.wiki.properties import Property

FORMAT = 2
FORMAT_PROPERTY = "engramscope_format"
MEMORY_PROPERTY, MARK_PROPERTY = "engramscope_memory", "engramscope_mark"
"""They say which memory a page belongs to. Format 1 has neither."""
SHARED_LISTS = ("tags", "aliases")
"""The user adds to these, so each item is sealed by itself."""

_TOKEN_LENGTH = 6


def digest(text: str, length: int = 12) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:length]


def squeezed(text: str) -> str:
    """Evens out line ends and spacing, which editors and sync tools change."""
    return " ".join(text.split())


def body_seal(body: str, links: Links) -> str:
    """Two digests: of the text as written, and with page ids for its links."""
    return f"{digest(squeezed(body))}.{digest(squeezed(links.by_identity(body)))}"


def body_is_intact(body: str, seal: str, links: Links) -> bool:
    as_written, _, by_identity = seal.partition(".")
    return digest(squeezed(body)) == as_written or digest(squeezed(links.by_identity(body))) == by_identity


def property_seal(properties: Mapping[str, Property], links: Links) -> str:
    tokens: list[str] = []
    for name, value in properties.items():
        if not isinstance(value, list):
            tokens.append(_token(name, str(value)))
        elif name in SHARED_LISTS:
            tokens += [_token(name, item) for item in value]
        else:
            tokens += _tokens(name, value, links)
    return "".join(tokens)


class WrittenProperties:
    """Answers whether a property's value is one that an export put there."""

    def __init__(self, seal: str, links: Links) -> None:
        self._tokens = {seal[at : at + _TOKEN_LENGTH] for at in range(0, len(seal), _TOKEN_LENGTH)}
        self._links = links

    def include(self, name: str, value: object) -> bool:
        return not self._tokens.isdisjoint(_tokens(name, value, self._links))


def _tokens(name: str, value: object, links: Links) -> Iterator[str]:
    text = "\n".join(map(str, value)) if isinstance(value, list) else str(value)
    yield _token(name, text)
    if name == "sources" and "[[" in text:
        yield _token(name, links.by_identity(text))


@lru_cache(maxsize=1024)
def _token(name: str, text: str) -> str:
    return f"{zlib.crc32(f'{name}={text}'.encode(errors='surrogatepass')):08x}"[:_TOKEN_LENGTH]
