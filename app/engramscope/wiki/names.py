"""File names that Windows, macOS, Linux and Obsidian's links all accept."""

import re
from collections.abc import Iterable
from unicodedata import normalize

_LENGTH = 100  # Leaves room for the vault's own path within the 260 characters of Windows.
_BYTES = 200
_JOINERS = "\u200c\u200d"  # Invisible, but part of Persian and Indic spelling and of emoji.
# Backticks and dollars are legal, but two links on a line could pair them up as code or maths.
_STAND_INS = str.maketrans('#[]|\\/"`$^*?<>', "♯()---''＄     ")
_DEVICE = re.compile(r"(con|prn|aux|nul|conin|conout|(com|lpt)[0-9¹²³])(?= *(\.|$))", re.IGNORECASE)


def file_stem(title: str) -> str:
    """A legal name that reads as much like the title as it can."""
    name = normalize("NFC", title)
    if not name.isprintable():
        name = "".join(char if char.isprintable() or char in _JOINERS else " " for char in name)
    name = name.translate(_STAND_INS)
    if ":" in name:
        name = re.sub(r"(?<=\d):(?=\d)", ".", name).replace(": ", " - ").replace(":", " ")
    name = " ".join(re.sub(r"([%=~])\1+", r"\1", name).split())
    name = normalize("NFC", _shortened(name.strip(". ")))
    if name.lower().endswith(".md"):  # A link would take that for the extension.
        name = f"{name[:-3].rstrip()} {name[-2:]}"
    if device := _DEVICE.match(name):
        name = f"{device[0]}_{name[device.end() :]}"
    return name if name.strip(_JOINERS) else "Untitled"


def _shortened(name: str) -> str:
    cut = name[:_LENGTH].encode()[:_BYTES].decode(errors="ignore")
    if cut == name:
        return name
    whole_words = cut.rpartition(" ")[0]
    return (whole_words if len(whole_words) > len(cut) // 2 else cut).rstrip(".,; ") + "…"


def folded(name: str) -> str:
    """Names that some file system cannot tell apart give the same result."""
    if name.isascii():
        return name.lower()
    # Windows compares in upper case, which joins letters that case folding leaves apart.
    return normalize("NFD", normalize("NFD", name).upper().casefold())


def link_name(path: str) -> str:
    """What a bare link calls the file."""
    return path.rpartition("/")[2].removesuffix(".md")


class FreeNames:
    """Hands out names that no other file in the vault has."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._taken = {folded(path.rpartition("/")[2]) for path in paths}
        self._last_number: dict[str, int] = {}

    def take(self, stem: str, extension: str) -> str:
        name = stem + extension
        wanted = folded(name)
        while folded(name) in self._taken or folded(link_name(name)) in self._taken:
            number = self._last_number[wanted] = self._last_number.get(wanted, 1) + 1
            name = f"{stem} ({number}){extension}"
        self._taken.add(folded(name))
        return name
