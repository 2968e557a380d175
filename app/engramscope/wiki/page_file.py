"""Parses a page's file: frontmatter, the generated part between two markers, and the user's text.

The markers hold seals: digests of what an export wrote, by which the next one tells that from the user's
own text. They are part of the stored format, so changing how one is computed needs a new FORMAT.
"""

import re
import zlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any
from urllib.parse import quote, unquote

import frontmatter

from engramscope.memory.erased import PLACEHOLDER, Digests
from engramscope.memory.values import as_list
from engramscope.wiki.names import Links
from engramscope.wiki.properties import Property, read, spell

_FRONTMATTER = re.compile(
    r"(\ufeff?\s*---[ \t]*\r?\n)(.*?)(^---[ \t]*(?:\r?\n|\Z))", re.DOTALL | re.MULTILINE
)
_BEGIN = re.compile(r"%% engramscope:begin ([0-9a-f.]+) \(your own notes go above or below this part\) %%")
_END = re.compile(r"%% engramscope:end ([0-9a-f]*) %%")
FORMAT = 2
FORMAT_PROPERTY = "engramscope_format"
MEMORY_PROPERTY, MARK_PROPERTY = "engramscope_memory", "engramscope_mark"
"""These two properties say which memory a page belongs to. Format 1 has neither."""
SHARED_LISTS = ("tags", "aliases")
"""The user may add to these lists, so each item is sealed by itself."""

_TOKEN_LENGTH = 6
QUOTES = re.compile(r"\s*%% engramscope:quotes (.*?) %%")
_QUOTED = re.compile(r" (\d{1,9})\.([0-9a-f]{8})\.(\S+)")


@dataclass(frozen=True, slots=True)
class Generated:
    """The part of a body that exports refresh."""

    body_seal: str
    text: str
    """The text is everything between the markers, blank lines included."""
    property_seal: str

    def __str__(self) -> str:
        return (
            f"%% engramscope:begin {self.body_seal} (your own notes go above or below this part) %%"
            f"{self.text}%% engramscope:end {self.property_seal} %%"
        )


@dataclass(frozen=True, slots=True)
class PageFile:
    """Joining `opening`, `yaml`, `closing`, `above`, `generated` and `below` gives `text`."""

    text: str
    id: str | None
    properties: dict[str, Any] | None
    """Every scalar is read as text. Frontmatter that is missing or not valid gives None."""
    opening: str
    yaml: str
    closing: str
    above: str
    generated: Generated | None
    """This is None if the markers are missing, repeated or out of order."""
    below: str

    @property
    def newline(self) -> str:
        return "\r\n" if self.opening.endswith("\r\n") else "\n"

    @property
    def is_from_later_release(self) -> bool:
        version = str((self.properties or {}).get(FORMAT_PROPERTY, ""))
        return version.isdecimal() and float(version) > FORMAT

    @property
    def memory(self) -> str:
        """Returns the name that the pages of one memory share, or "" in format 1."""
        return self.get_text(MEMORY_PROPERTY)

    @property
    def claim_ids(self) -> list[str]:
        """Returns the keys of the sides, if this is a dispute's page."""
        return [key for key in as_list((self.properties or {}).get("claim_ids")) if isinstance(key, str)]

    def get_text(self, name: str) -> str:
        return _text_property(name, self.properties, self.yaml)

    def is_touched_by(self, erased: Digests) -> bool:
        return any(map(erased.touched, [self.id or "", *self.claim_ids]))


def _text_property(name: str, properties: dict[str, Any] | None, yaml: str) -> str:
    # Where the YAML is broken, single lines still tie the file to its node and its memory.
    if properties is None and (line := re.search(rf"^{name}:.*", yaml, re.MULTILINE)):
        properties = read(line[0])
    value = (properties or {}).get(name)
    return value if isinstance(value, str) else ""


def parse_page(text: str) -> PageFile | None:
    """Returns None for a note that no export wrote, even one that has a `memory_id` or quotes a page."""
    head = _FRONTMATTER.match(text)
    opening, yaml, closing = head.groups() if head else ("", "", "")
    above, generated, below = _split_body(text[head.end() if head else 0 :])
    properties = read(yaml)
    page_id = _text_property("memory_id", properties, yaml) or None
    has_format = FORMAT_PROPERTY in (yaml if properties is None else properties)
    lost_its_head = not head and not above.strip()
    if not has_format and not (generated and (page_id or lost_its_head)):
        return None
    return PageFile(text, page_id, properties, opening, yaml, closing, above, generated, below)


def _split_body(body: str) -> tuple[str, Generated | None, str]:
    begins, ends = list(_BEGIN.finditer(body)), list(_END.finditer(body))
    if len(begins) != 1 or len(ends) != 1 or ends[0].start() < begins[0].end():
        return body, None, ""
    begin, end = begins[0], ends[0]
    generated = Generated(begin[1], body[begin.end() : end.start()], end[1])
    return body[: begin.start()], generated, body[end.end() :]


class _QuotingHandler(frontmatter.YAMLHandler):  # type: ignore[misc]
    def export(self, metadata: Mapping[str, Property], **_: object) -> str:
        return spell(metadata).removesuffix("\n")


_HANDLER = _QuotingHandler()


def new_page_text(properties: Mapping[str, Property], content: str) -> str:
    return f"{frontmatter.dumps(frontmatter.Post(content, _HANDLER, **properties))}\n"


def digest(text: str, length: int = 12) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:length]


def squeezed(text: str) -> str:
    """Evens out line ends and spacing, which editors and sync tools change."""
    return " ".join(text.split())


def body_seal(body: str, links: Links) -> str:
    """Joins two digests of the body: one as written, and one with page ids in place of link targets."""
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
    """Tells from a page's seal whether a property's value is one that an export wrote."""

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


def _token(name: str, text: str) -> str:
    return f"{zlib.crc32(f'{name}={text}'.encode(errors='surrogatepass')):08x}"[:_TOKEN_LENGTH]


def quotes_mark(quoted: Collection[tuple[str, str]]) -> str:
    """Makes the comment that says which nodes a page quotes in place of a link, by key and spelling.

    An erasure's digests find neither a short text nor one that was cut off. They do know the node's key, so
    by this comment an export finds those words on a page that it does not write afresh.
    """
    items = (
        f"{len(text)}.{digest(text, 8)}.{quote(key, safe='', errors='surrogatepass')}"
        for key, text in sorted(quoted)
    )
    return f"%% engramscope:quotes {' '.join(items)} %%" if quoted else ""


def without_erased_quotes(body: str, erased: Digests) -> str:
    mark = QUOTES.search(body)
    for item in _QUOTED.finditer(f" {mark[1]}" if mark and erased else ""):
        if erased.touched(unquote(item[3], errors="replace")):
            length = int(item[1])
            pieces = (body[at : at + length] for at in range(len(body) - length + 1))
            if text := next((piece for piece in pieces if digest(piece, 8) == item[2]), ""):
                body = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", PLACEHOLDER, body)
            body = body.replace(f"{item[0]} ", " ")
    return body
