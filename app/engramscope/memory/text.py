"""Compares texts as a reader would, and blanks out parts of them."""

import unicodedata
from collections.abc import Iterable

_MARKS = (*range(0x300, 0x370), *range(0x591, 0x5C8), *range(0x64B, 0x660))
# Unicode has no decomposition for letters with a stroke.
_FOLDING: dict[int, str | None] = {
    **dict.fromkeys(_MARKS),
    **{ord(letter): plain for letter, plain in zip("øłđħı’", "oldhi'", strict=True)},
}


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).casefold().translate(_FOLDING))


def folded_line(text: str) -> str:
    return " ".join(fold(text).split())


def replaced(text: str, spans: Iterable[tuple[int, int]], placeholder: str) -> str:
    """Replaces each span with the placeholder. Spans that overlap share one."""
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], placeholder]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def same_text_key(text: str) -> str:
    """Makes a key that ignores case, spacing and closing punctuation. Accents count."""
    plain = (
        text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold()).replace("’", "'")
    )
    return " ".join(plain.split()).rstrip(" .!?;,…。．！？；，、।؟۔")
