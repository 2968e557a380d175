"""Comparing texts as a reader would."""

import unicodedata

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


def same_text_key(text: str) -> str:
    """A key that ignores case, spacing and closing punctuation. Accents count."""
    plain = (
        text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold()).replace("’", "'")
    )
    return " ".join(plain.split()).rstrip(" .!?;,…。．！？；，、।؟۔")
