"""Works out which of a vault's pages belong to the memory that is being exported.

A memory has no name of its own: an export may not write one into it, and its address changes with a snapshot
or a rename. So the pages of one memory share a name that its first export made up, and each holds a mark of
its node. A memory recognises its pages by those marks. In doubt it leaves them alone and writes new ones.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from enum import Enum, auto

from engramscope.memory.erased import Digests
from engramscope.memory.graph import Graph
from engramscope.memory.records import ODD_KEY_PREFIX, Node
from engramscope.memory.times import epoch
from engramscope.wiki.canvas import shown_files
from engramscope.wiki.contract import PageType
from engramscope.wiki.names import Links, link_name
from engramscope.wiki.page_file import MARK_PROPERTY, PageFile, WrittenProperties, digest
from engramscope.wiki.pages.site import node_title
from engramscope.wiki.request import Archive
from engramscope.wiki.scope import EXPORT_PREFIX, NOT_NODES
from engramscope.wiki.vault import Vault

_PAGE_FOLDERS = {type_.folder for type_ in PageType}


class _Match(Enum):
    """Says how a page compares with the node that has the page's id."""

    SAME = auto()
    REWORDED = auto()
    """The node was created at the same moment, but has a text that the journal does not explain."""
    REMADE = auto()
    """The node has the same text, but was created at another moment."""
    OTHER = auto()
    MISSING = auto()


def node_mark(node: Node) -> str:
    return f"{digest(str(epoch(node.properties.get('created_at'))), 6)}.{digest(node.text, 6)}"


def address_mark(address: str) -> str:
    """Digests the memory's address, which is the mark that an entry page carries."""
    return digest(address, 6)


def new_memory_name(vault: Vault, marks: Iterable[str]) -> str:
    """Makes up a name from the nodes' marks, so that an interrupted export makes the same one again."""
    taken = {page.memory for page in vault.pages.values()}
    name = digest(" ".join(sorted(marks)), 8)
    while name in taken:
        name = digest(name, 8)
    return name


def own_part(
    vault: Vault, graph: Graph, archive: Archive, address: str, erased: Digests
) -> tuple[Vault, str]:
    """Returns the vault with only this memory's pages and canvases, and the memory's name there, if any."""
    matches = {
        path: match
        for path, match in _matches(vault.pages, graph, archive).items()
        if match not in (_Match.REWORDED, _Match.MISSING) or not erased.touched(vault.pages[path].id or "")
    }
    named, unnamed = defaultdict(list), defaultdict(list)
    for path, page in vault.pages.items():
        if page.memory:
            named[page.memory].append(path)
        else:
            unnamed[_export_folder(path)].append(path)
    likeness = {name: _likeness(vault, paths, matches, address) for name, paths in named.items()}
    name = max(filter(likeness.__getitem__, named), key=likeness.__getitem__, default="")
    own = set(named.get(name, ()))
    own.update(_own_unnamed(vault, unnamed.values(), matches, has_named=bool(own)))
    own_names, other_names = set(map(link_name, own)), set(map(link_name, vault.pages.keys() - own))
    part = replace(
        vault,
        pages={path: page for path, page in vault.pages.items() if path in own},
        canvases={
            path: text
            for path, text in vault.canvases.items()
            if _is_own_canvas(text, own_names, other_names)
        },
    )
    return part, name


def _is_own_canvas(canvas: str, own: set[str], others: set[str]) -> bool:
    shown = set(map(link_name, shown_files(canvas)))
    return bool(own) and len(shown & own) >= len(shown & others)


def _likeness(vault: Vault, paths: list[str], matches: Mapping[str, _Match], address: str) -> tuple[int, ...]:
    """Scores how likely it is that pages of one name are this memory's. Another memory's pages score ()."""
    found = Counter(matches[path] for path in paths if path in matches)
    same, missing = found[_Match.SAME], found[_Match.MISSING]
    entries = [vault.pages[path] for path in paths if (vault.pages[path].id or "").startswith(EXPORT_PREFIX)]
    is_same_address = any(page.get_text(MARK_PROPERTY) == address_mark(address) for page in entries)
    is_same_folder = _is_in_folder(vault, paths)
    if found[_Match.OTHER]:
        is_ours = False
    elif is_same_address and is_same_folder:
        # Another program may have edited or deleted nodes, or the same file was imported afresh.
        is_ours = same >= found[_Match.REWORDED] if same else found[_Match.REMADE] >= missing
    elif found[_Match.REWORDED] or found[_Match.REMADE] or not same:
        is_ours = False
    else:
        is_ours = not missing or is_same_address or (is_same_folder and same > missing)
    return (is_same_address, is_same_folder, same) if is_ours else ()


def _own_unnamed(
    vault: Vault, folders: Iterable[list[str]], matches: Mapping[str, _Match], *, has_named: bool
) -> list[str]:
    """Picks this memory's pages of format 1. They name no memory, so each folder is judged as a whole."""
    own, undecided = [], []
    for paths in folders:
        known = [path for path in paths if path in matches]
        # Two memories are likelier to share sources and entities than claims.
        claims = [path for path in known if vault.pages[path].get_text("type") == PageType.CONCEPT]
        found = Counter(matches[path] for path in claims or known)
        same, is_same_folder = found[_Match.SAME], _is_in_folder(vault, paths)
        if not known:
            undecided += paths
        elif same == found.total() or (is_same_folder and same > found[_Match.OTHER]):
            own += [path for path in paths if matches.get(path) is not _Match.OTHER]
    # An entry page that the user moved to a folder of its own goes with the rest.
    return own + undecided if own or has_named else own


def _export_folder(path: str) -> str:
    folder = path.rpartition("/")[0]
    above, _, name = folder.rpartition("/")
    return above if name.lower() in _PAGE_FOLDERS else folder


def _is_in_folder(vault: Vault, paths: list[str]) -> bool:
    return any(vault.root / folder == vault.folder for folder in set(map(_export_folder, paths)))


def _matches(pages: Mapping[str, PageFile], graph: Graph, archive: Archive) -> dict[str, _Match]:
    """Compares each page with its node. A node with no id is skipped, as a snapshot gives it another key."""
    keys = {
        path: page.id
        for path, page in pages.items()
        if page.id and not page.id.startswith((*NOT_NODES, ODD_KEY_PREFIX))
    }
    nodes = archive.nodes([key for key in dict.fromkeys(keys.values()) if key in graph.rows])
    found = {path: _match(pages[path], nodes.get(key)) for path, key in keys.items()}
    doubted = {path: keys[path] for path, match in found.items() if match is not _Match.SAME}
    if not doubted:
        return found
    history = archive.history(sorted(set(doubted.values())))
    successors = archive.successors(sorted({key for key in doubted.values() if key not in graph.rows}))
    for path, key in doubted.items():
        former = {line.former_text for line in history.get(key, ())} - {""}
        if found[path] is not _Match.REMADE and any(_has_text(pages[path], text) for text in former):
            found[path] = _Match.SAME
        elif key in successors and not former:
            del found[path]
    return found


def _match(page: PageFile, node: Node | None) -> _Match:
    if node is None:
        return _Match.MISSING
    birth, has_text = page.get_text(MARK_PROPERTY).partition(".")[0], _has_text(page, node.text)
    if not birth:
        return _Match.SAME if has_text else _Match.OTHER
    if node_mark(node).startswith(birth):
        return _Match.SAME if has_text else _Match.REWORDED
    return _Match.REMADE if has_text else _Match.OTHER


def _has_text(page: PageFile, text: str) -> bool:
    if mark := page.get_text(MARK_PROPERTY):
        return mark.endswith(digest(text, 6))
    title = node_title(text)
    # The seal still knows the title where the user has changed it.
    seal = page.generated.property_seal if page.generated else ""
    return page.get_text("title") == title or WrittenProperties(seal, Links(())).include("title", title)
