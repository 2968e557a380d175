"""Makes the source for a file that names none. It stays the same when the file moves or grows."""

from collections.abc import Iterator, Mapping, Set
from itertools import chain, count
from os.path import isfile
from pathlib import Path
from typing import NamedTuple

from engramscope.importers.ids import minted_id, mostly_shared
from engramscope.importers.reading import FileSource, Reading
from engramscope.memory.mint import Mint
from engramscope.memory.rating import UNJUDGED
from engramscope.memory.records import Link, Node
from engramscope.memory.values import Typed
from engramscope.memory.vocabulary import Kind
from engramscope.memory.wording import quoted


class Telling(NamedTuple):
    """Says when a claim was written into the file, and by whom. `key` is the claim's key in this reading."""

    key: str
    time: Typed | None
    author: str


def file_sourcing(
    claims: Mapping[str, Telling],
    entities: Set[str],
    program: str,
    reading: Reading,
    earlier: list[FileSource] | None = None,
) -> Iterator[Node | Link]:
    """Yields a source for the file, or for each author in it, with links. Claims and entities go by id."""
    if earlier is None:
        earlier = reading.earlier.file_sources(program) if reading.earlier else []
    citation = _same_file(earlier, set(claims), entities, reading) or _new_name(earlier, reading)
    old, mint = {each.node.key: each for each in earlier}, Mint(reading.stamp)
    # Release 0.1.0 gave every claim to the file, whoever its author was.
    given_before = old[key].claims if (key := minted_id("source", program, citation)) in old else set()
    # The shared ref keeps two copies of one file from corroborating each other.
    usual = {"type": "file", "reliability": "F", "citation": citation, "ref": program, "path": reading.path}
    sources: dict[str, str] = {}
    for claim, telling in claims.items():
        author = "" if claim in given_before else telling.author
        if author not in sources:
            key = sources[author] = minted_id("source", program, *filter(None, [citation, author]))
            yield (
                old[key].node if key in old else mint.node(key, Kind.SOURCE, **usual, agent_id=author or None)
            )
        yield mint.sourcing(telling.key, sources[author], UNJUDGED, telling.time)


def _same_file(
    earlier: list[FileSource], claims: set[str], entities: Set[str], reading: Reading
) -> str | None:
    """Returns the name under which this file was imported before, or None if it is new."""
    matches = []
    for citation in dict.fromkeys(each.node.text for each in earlier):
        parts = [each for each in earlier if each.node.text == citation]
        theirs = set[str]().union(*(part.claims for part in parts))
        paths = {str(part.node.properties["path"]) for part in parts if "path" in part.node.properties}
        if reading.path in paths:
            is_same = not theirs or bool(theirs & claims) or any(part.entities & entities for part in parts)
        elif any(map(isfile, paths)):
            # That file is still in its place, so this one is either a copy of it or somebody else's.
            is_same = bool(theirs) and (theirs <= claims or claims <= theirs)
        else:
            # Release 0.1.0 made a source even for a file that had no claim yet.
            is_same = mostly_shared(theirs, claims) or (not theirs and citation == reading.name)
        if is_same:
            matches.append((reading.path in paths, len(theirs & claims), citation == reading.name, citation))
    return max(matches)[-1] if matches else None


def _new_name(earlier: list[FileSource], reading: Reading) -> str:
    name, taken = reading.name, {each.node.text for each in earlier}
    longer = Path(Path(reading.path or name).parent.name, name)
    numbered = (longer.with_stem(f"{longer.stem} ({number})").as_posix() for number in count(2))
    citation = next(each for each in chain([name, longer.as_posix()], numbered) if each not in taken)
    if citation != name:
        reading.warnings.append(
            f"Another {name} was imported before, so this one is the source {quoted(citation)}; "
            "an entity that both name is one entity."
        )
    return citation
