"""How wikilinks and files find each other in one vault."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from engramscope.wiki.markdown import WIKILINK
from engramscope.wiki.names import folded, link_name

_UNLINKABLE = re.compile(r"[#^\[\]|\\\n\ud800-\udfff]|%%|<%")


class Links:
    def __init__(self, paths: Iterable[str], pages: Mapping[str, str]) -> None:
        """`paths` are all files, relative to the vault's root; `pages` gives the path for each page id."""
        self._id_at = {path: page_id for page_id, path in pages.items()}
        self._named: dict[str, list[str]] = {}
        for path in dict.fromkeys([*paths, *pages.values()]):
            self._named.setdefault(folded(link_name(path)), []).append(path)
        self._former: dict[str, str] = {}
        self._identities: dict[str, str] = {}
        self.files: Callable[[str], list[str]] = cache(self._files)

    def target(self, path: str) -> str | None:
        """The shortest link to a file, or None if the user gave it a name that no link can hold."""
        name = link_name(path)
        target = name if len(self._named[folded(name)]) == 1 else path.removesuffix(".md")
        return None if _UNLINKABLE.search(target) else target

    def _files(self, target: str) -> list[str]:
        """Every file that the link could mean."""
        wanted = folded(target.partition("#")[0].strip().removesuffix(".md"))
        found = self._named.get(wanted.rpartition("/")[2], [])
        if "/" not in wanted:
            return found
        ending = "/" + re.sub(r"^(\.{0,2}/)+", "", wanted)
        return [path for path in found if folded("/" + path.removesuffix(".md")).endswith(ending)]

    def dangling(self, text: str) -> list[str]:
        return [target for target, _ in WIKILINK.findall(text) if not self.files(target)]

    def remember(self, former_name: str, page_id: str) -> None:
        """A page renamed outside Obsidian leaves links to its former name behind."""
        self._former.setdefault(folded(former_name), page_id)

    def by_identity(self, text: str) -> str:
        """The text with page ids for link targets, which stay the same when Obsidian follows a rename."""
        return WIKILINK.sub(self._identity, text)

    def _identity(self, link: re.Match[str]) -> str:
        if link[0] not in self._identities:
            target = link[1]
            ids = [self._id_at[path] for path in self.files(target) if path in self._id_at]
            found = ids[0] if ids else self._former.get(folded(link_name(target)), target)
            self._identities[link[0]] = f"[[{found}{''.join(target.partition('#')[1:])}{link[2] or ''}]]"
        return self._identities[link[0]]
