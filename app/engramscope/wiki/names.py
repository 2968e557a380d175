"""Makes file names that Windows, macOS, Linux and Obsidian all accept, and resolves wikilinks to files."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from unicodedata import normalize

from engramscope.wiki.markdown import WIKILINK

_LENGTH = 100  # Leaves room for the vault's own path within the 260 characters of Windows.
_BYTES = 200
_JOINERS = "\u200c\u200d"  # Invisible, but part of Persian and Indic spelling and of emoji.
# Backticks and dollars are legal, but two links on a line could pair them up as code or maths.
_STAND_INS = str.maketrans('#[]|\\/"`$^*?<>', "♯()---''＄     ")
_DEVICE = re.compile(r"(con|prn|aux|nul|conin|conout|(com|lpt)[0-9¹²³])(?= *(\.|$))", re.IGNORECASE)
_UNLINKABLE = re.compile(r"[#^\[\]|\\\n\ud800-\udfff]|%%|<%")


def file_stem(title: str) -> str:
    """Makes a legal file name, without extension, that reads as much like the title as it can."""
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
    """Folds a name, so that names which some file system cannot tell apart become equal."""
    if name.isascii():
        return name.lower()
    # Windows compares in upper case, which joins letters that case folding leaves apart.
    return normalize("NFD", normalize("NFD", name).upper().casefold())


def link_name(path: str) -> str:
    """Returns the name by which a wikilink without a folder refers to the file."""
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


class Links:
    def __init__(
        self, paths: Iterable[str], pages: Mapping[str, str] = {}, first_names: Mapping[str, str] = {}
    ) -> None:
        """`paths` lists every file, from the vault's root. `pages` and `first_names` are by page id."""
        self._id_at = {path: page_id for page_id, path in pages.items()}
        self._named: dict[str, list[str]] = {}
        for path in dict.fromkeys([*paths, *pages.values()]):
            self._named.setdefault(folded(link_name(path)), []).append(path)
        # A page renamed outside Obsidian leaves links to its first name behind.
        self._former = {folded(name): page_id for page_id, name in reversed(list(first_names.items()))}
        self.files, self._identity = cache(self._files), cache(self._identity_of)

    def target(self, path: str) -> str | None:
        """Returns the shortest link target for a file, or None if its name cannot go in a link."""
        name = link_name(path)
        target = name if len(self._named[folded(name)]) == 1 else path.removesuffix(".md")
        return None if _UNLINKABLE.search(target) else target

    def _files(self, target: str) -> list[str]:
        wanted = folded(target.partition("#")[0].strip().removesuffix(".md"))
        found = self._named.get(wanted.rpartition("/")[2], [])
        if "/" not in wanted:
            return found
        ending = "/" + re.sub(r"^(\.{0,2}/)+", "", wanted)
        return [path for path in found if folded("/" + path.removesuffix(".md")).endswith(ending)]

    def dangling(self, text: str) -> list[str]:
        return [target for target, _ in WIKILINK.findall(text) if not self.files(target)]

    def by_identity(self, text: str) -> str:
        """Replaces link targets by page ids, which stay the same when Obsidian follows a rename."""
        return WIKILINK.sub(lambda link: f"[[{self._identity(link[1])}{link[2] or ''}]]", text)

    def _identity_of(self, target: str) -> str:
        ids = [self._id_at[path] for path in self.files(target) if path in self._id_at]
        found = ids[0] if ids else self._former.get(folded(link_name(target)), target)
        return found + "".join(target.partition("#")[1:])
