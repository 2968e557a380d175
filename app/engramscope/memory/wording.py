"""Small pieces of English that messages share."""

from collections.abc import Sequence

from engramscope.memory.secrets import masked

_ROOM_FOR_A_KEY = 300


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def one_line(text: str, limit: int = 80) -> str:
    """Shortens a text to one line for showing, with credentials masked. Never store it as the text."""
    line = " ".join(masked(text[: limit * 4 + _ROOM_FOR_A_KEY]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def encodable(text: str) -> str:
    """Replaces halves of surrogate pairs, which JSON and file names hold but we cannot show or store."""
    return text.encode(errors="replace").decode()


def quoted(text: str, limit: int = 60) -> str:
    return f"“{one_line(text, limit)}”"


def listed(words: Sequence[str], joiner: str = "and", *, most: int | None = None) -> str:
    """Joins words as "a, b and c" or, with `most=2`, as "a, b and 1 more"."""
    if most is not None and len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}"
