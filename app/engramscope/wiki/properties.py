"""Writes frontmatter as YAML that every parser reads alike, and edits it around the user's own lines."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, TypeAlias

import yaml

Property: TypeAlias = str | int | date | list[str]

# The base loader reads every scalar as text, so it makes no difference which quotes Obsidian has dropped.
_TEXT_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NEEDS_ESCAPE = re.compile('["\\\\\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|(?<=<)%')


class UnreadablePropertiesError(Exception):
    """The frontmatter is not a YAML mapping, or not one that can be edited line by line."""


def spell(properties: Mapping[str, Property]) -> str:
    """Writes YAML without PyYAML, which cannot quote only values. Its bare `1e3` is a number in YAML 1.2."""
    return "".join([_entry(name, value) for name, value in properties.items()])


def _entry(name: str, value: Property) -> str:
    if isinstance(value, list):
        return f"{name}:\n" + "".join([f"  - {_quoted(item)}\n" for item in value])
    return f"{name}: {_quoted(value) if isinstance(value, str) else value}\n"


def _quoted(text: str) -> str:
    return f'"{_NEEDS_ESCAPE.sub(_escape, text)}"'


def _escape(found: re.Match[str]) -> str:
    return "\\" + found[0] if found[0] in '"\\' else f"\\u{ord(found[0]):04x}"


def as_read(value: Property) -> str | list[str]:
    """Returns the value as `read` would give it back after it was written."""
    return value if isinstance(value, list) else str(value)


def read(source: str) -> dict[str, Any] | None:
    """Returns None unless the source is a YAML mapping."""
    try:
        found = yaml.load(source, _TEXT_LOADER)
    except (yaml.YAMLError, UnicodeError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def edited(source: str, changes: Mapping[str, Property | None]) -> str:
    """Sets these properties in the YAML, and removes those given as None. Other entries and comments stay."""
    if not changes:
        return source
    waiting = dict(changes)
    pieces = []
    for name, text, comments in _entries(source):
        if name not in changes:
            pieces.append(text)
            continue
        value = waiting.pop(name, None)
        pieces += ["" if value is None else _entry(name, value), comments]
    result = "".join(pieces) + spell({name: value for name, value in waiting.items() if value is not None})
    if (before := read(source)) is None:
        raise UnreadablePropertiesError
    expected = before | {name: value and as_read(value) for name, value in changes.items()}
    if read(result) != {name: value for name, value in expected.items() if value is not None}:
        raise UnreadablePropertiesError
    return result


def _entries(source: str) -> Iterator[tuple[str, str, str]]:
    """Yields each top-level entry's name, text and comments. The text before the first has the name ""."""
    try:
        # The C parser's positions are only sure to be characters where the text is ASCII.
        mapping = yaml.compose(source, _TEXT_LOADER if source.isascii() else yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise UnreadablePropertiesError from error
    pairs = mapping.value if mapping else []
    starts = [key.start_mark.index for key, _ in pairs] + [len(source)]
    yield "", source[: starts[0]], ""
    for (key, value), start, end in zip(pairs, starts, starts[1:], strict=False):
        gaps, at = [], start
        for item in value.value if isinstance(value, yaml.SequenceNode) else [value]:
            gaps.append(source[at : item.start_mark.index])
            at = item.end_mark.index
        comments = re.findall("#.*", "\n".join([*gaps, source[at:end]]))
        yield key.value, source[start:end], "".join(f"{comment}\n" for comment in comments)
