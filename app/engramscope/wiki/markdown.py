"""Escapes remembered text for Obsidian's Markdown, and builds the blocks that pages are made of."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from engramscope.memory.secrets import masked
from engramscope.memory.wording import one_line

WIKILINK = re.compile(r"\[\[([^\[\]|\n]+)(\|[^\[\]\n]*)?\]\]")
"""The groups are the link's target, and its label with the leading `|`."""

TITLE_LENGTH = 200
_INVISIBLE_GAP = "\u200b"
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufeff]")
_NOT_CHARACTERS = re.compile("[\ud800-\udfff\ufffe\uffff]")
_LIVE = re.compile(
    r"""(?=[\\`*\[\]$^~|\#<_&=%:.@{])
    (?: [\\`*\[\]$^~|\#<]
      | (?<![^\W_])_ | _(?![^\W_])      # emphasis, which cannot start inside a word
      | &(?=\#|\w+;)                    # an HTML entity
      | =(?==) | (?<==)= | %(?=%) | (?<=%)% | (?<=\{)\{
      | :(?=:|//|$)                     # a Dataview field or an address
      | (?<=[wW]{3})\. | (?<=\S)@       # addresses that become links by themselves
    )""",
    re.VERBOSE,
)
_BLOCK_MARK = re.compile(r"[-+>=]|\d+[.)](?= |$)")
# Plugins that read the raw file ignore a backslash before these two.
_ENTITIES = {"<": "&lt;", ":": "&#58;"}


def flat(text: str) -> str:
    """Puts the text on one line, without characters that a UTF-8 text file should not hold."""
    if not text.isprintable():
        text = _NOT_CHARACTERS.sub("\ufffd", _CONTROLS.sub(" ", text))
    return " ".join(text.split())


def as_title(text: str) -> str:
    """Makes the text safe as a property's value, where Obsidian follows links but has no escapes."""
    line = one_line(flat(text), TITLE_LENGTH)
    if "[" not in line:
        return line
    return re.sub(r"(?<=\[)(?=\[)|(?<=\])(?=\()", _INVISIBLE_GAP, line)


@lru_cache(maxsize=1024)  # Dates and the reasons for ratings recur on most pages.
def inert(text: str) -> str:
    """Escapes the text as one line of Markdown that shows literally, with credentials masked."""
    # Templater also runs on rendered text, where an escape would be gone.
    line = flat(masked(text)).replace("<%", f"<{_INVISIBLE_GAP}%")
    line = _LIVE.sub(lambda live: _ENTITIES.get(live[0]) or "\\" + live[0], line)
    if mark := _BLOCK_MARK.match(line):
        return f"{line[: mark.end() - 1]}\\{line[mark.end() - 1 :]}"
    return line


def from_inert(line: str) -> str:
    """Takes the escapes of `inert` out of a line."""
    characters = {entity: character for character, entity in _ENTITIES.items()}
    return re.sub(r"\\(.)|&lt;|&#58;", lambda escape: escape[1] or characters[escape[0]], line)


def quotation(text: str) -> str:
    return "\n".join(f"> {inert(line)}".rstrip() for line in masked(text).strip().splitlines())


def callout(kind: str, heading: str, *lines: str) -> str:
    return "\n".join([f"> [!{kind}] {heading}", *(f"> {line}" for line in lines if line)])


def bullets(lines: Iterable[str]) -> str:
    return "\n".join([f"- {line}" for line in lines if line])


def and_more(count: int) -> str:
    return f"And {count:,} more." if count > 0 else ""


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heads, ["---"] * len(heads), *rows))


def blocks(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def section(heading: str, *parts: str, level: int = 2) -> str:
    """Puts the parts under a heading, or returns "" if they are all empty."""
    body = blocks(*parts)
    return f"{'#' * level} {heading}\n\n{body}" if body else ""
