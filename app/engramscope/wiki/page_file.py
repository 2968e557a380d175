"""A page on disk: frontmatter, the generated part between two markers, and the user's text around it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import frontmatter

from engramscope.wiki.properties import Property, UnreadablePropertiesError, read, spell
from engramscope.wiki.seal import FORMAT, FORMAT_PROPERTY, MEMORY_PROPERTY

_FRONTMATTER = re.compile(
    r"(\ufeff?\s*---[ \t]*\r?\n)(.*?)(^---[ \t]*(?:\r?\n|\Z))", re.DOTALL | re.MULTILINE
)
_BEGIN = re.compile(r"%% engramscope:begin ([0-9a-f.]+) \(your own notes go above or below this part\) %%")
_END = re.compile(r"%% engramscope:end ([0-9a-f]*) %%")


@dataclass(frozen=True, slots=True)
class Generated:
    """The part of a body that exports refresh."""

    body_seal: str
    text: str
    """Everything between the markers, blank lines included."""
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
        """The name that the pages of one memory share. Empty in format 1."""
        return self.get_text(MEMORY_PROPERTY)

    def get_text(self, name: str) -> str:
        return _text_property(name, self.properties, self.yaml)


def _text_property(name: str, properties: dict[str, Any] | None, yaml: str) -> str:
    # Where the YAML is broken, single lines still tie the file to its node and its memory.
    if properties is None and (line := re.search(rf"^{name}:.*", yaml, re.MULTILINE)):
        properties = _read_or_none(line[0])
    value = (properties or {}).get(name)
    return value if isinstance(value, str) else ""


def parse_page(text: str) -> PageFile | None:
    """Returns None for a note that no export wrote, even one that has a `memory_id` or quotes a page."""
    head = _FRONTMATTER.match(text)
    opening, yaml, closing = head.groups() if head else ("", "", "")
    above, generated, below = _split_body(text[head.end() if head else 0 :])
    properties = _read_or_none(yaml)
    page_id = _text_property("memory_id", properties, yaml) or None
    has_format = FORMAT_PROPERTY in (yaml if properties is None else properties)
    lost_its_head = not head and not above.strip()
    if not has_format and not (generated and (page_id or lost_its_head)):
        return None
    return PageFile(text, page_id, properties, opening, yaml, closing, above, generated, below)


def _read_or_none(yaml: str) -> dict[str, Any] | None:
    try:
        return read(yaml)
    except UnreadablePropertiesError:
        return None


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
