"""Reads a Markdown memory. A list item, paragraph or table row is a claim, and its heading is its subject."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from engramscope.importers.editable import CONTESTED, Document, FileEntry, Listing, Spot, Word
from engramscope.importers.file_sources import Telling, file_sourcing
from engramscope.importers.reading import Reading
from engramscope.importers.table.dates import certain_time
from engramscope.importers.text import read_bytes
from engramscope.memory.errors import UserError
from engramscope.memory.mint import Mint
from engramscope.memory.progress import Progress
from engramscope.memory.records import POSITION, UNDATED, Link, Node
from engramscope.memory.times import parse_time
from engramscope.memory.values import Value
from engramscope.memory.vocabulary import Kind, LinkType
from engramscope.memory.wording import encodable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

SUFFIXES = (".md", ".markdown")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*[\r\n]+(?![-*#]\s).*?[\r\n](\1|\.\.\.)[ \t]*(?=[\r\n]|\Z)", re.S
)
# Text that was pasted from a web page has no-break spaces around its markers.
_PASTED_MARKER = re.compile(r"^\s*([-*+]|#+|\d+[.)])\s+")
_BLOCKS = ("heading_open", "paragraph_open", "tr_open")
_BULLET = re.compile(r"[-*+][ \t]+")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"(?:\b(?:mon|tues|wednes|thurs|fri|satur|sun)day,? )?(?<![\d.])"
    rf"(\d{{4}}[-_./]\d\d[-_./]\d\d|20\d{{6}}|\d\d?[./]\d\d?[./]\d{{4}}"
    rf"|{_MONTH} {_DAY},? \d{{4}}|{_DAY} {_MONTH},? \d{{4}})"
    r"(?!\d)(?:[ T]\d\d:\d\d(?::\d\d)?Z?)?(?: \((?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\))?",
    re.IGNORECASE,
)
_AROUND_A_DATE = " \t-–—:,|·"


def is_markdown(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or path.is_dir()


def markdown_files(path: Path) -> dict[Path, str]:
    """Returns the file itself, or a folder's Markdown files, each with the name that it goes by."""
    if not path.is_dir():
        return {path: encodable(path.name)}
    names = [each.relative_to(path) for each in path.rglob("*") if each.suffix.lower() in SUFFIXES]
    found = {
        path / name: encodable(name.as_posix())
        for name in sorted(names, key=lambda name: name.parts)  # On Windows, paths sort without case.
        if (path / name).is_file() and not any(part.startswith(".") for part in name.parts)
    }
    if not found:
        raise UserError(f"{path} is a folder with no Markdown file in it; name a file.")
    return found


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Most launches read no Markdown.

    return MarkdownIt("commonmark").enable("table").disable("inline")


def _dated(text: str) -> tuple[str, str]:
    """Splits a heading or file name into its day and the words beside it. An ambiguous day counts as none."""
    found = _DATE.search(text)
    if not found or not (time := certain_time(found[1].replace("_", "-"))):
        return "", text
    before, after = text[: found.start()].rstrip("([*"), text[found.end() :].lstrip(")]*")
    return time.text[:10], max(before.strip(_AROUND_A_DATE), after.strip(_AROUND_A_DATE), key=len)


class MarkdownFile(Document):
    """Each heading is an entry, whose list holds all that stands before the next heading."""

    origin = "Markdown memory"
    repeats_subjects = True

    def _parse(self, text: str) -> Listing:
        if "\0" in text:
            raise UserError(f"{self.name} holds a zero byte, which is not text; remove it.")
        lines = _LINE.findall(text)
        front = len(_LINE.findall(found[0])) if (found := _FRONT_MATTER.match(text)) else 0
        is_blank = [line.strip() in ("", "§") for line in lines]
        self._separator = next(
            (f"{self.newline}§{self.newline}" for each in lines if each.strip() == "§"), ""
        )
        source = (
            _PASTED_MARKER.sub(lambda found: found[0].replace("\xa0", " "), line.rstrip("\r\n"))
            for line in lines
        )
        tokens = _parser().parse(
            "\n".join("" if at < front or is_blank[at] else line for at, line in enumerate(source))
        )
        blocks = {
            token.map[0]: at
            for at, token in enumerate(tokens)
            if token.map and token.type in _BLOCKS and tokens[at - 1].type != "thead_open"
        }
        # This has the level, subject and day of each heading that the next line stands under.
        above = [(0, "", _dated(self.name)[0])]
        section = FileEntry([Word("subject", "", ""), Listing()], day=above[0][2], is_fixed=True)
        root, gap, line = Listing(entries=[section]), "", 0
        while line < len(lines):
            if is_blank[line]:
                gap, line = gap + lines[line], line + 1
                continue
            token = tokens[blocks[line]] if line in blocks else None
            end = token.map[1] if token and token.map else line + 1
            whole = "".join(lines[line:end])
            raw = whole.rstrip("\r\n")
            if token and token.type == "heading_open":
                section.is_fixed |= above[-1][0] < int(token.tag[1])
                section = self._heading(raw, tokens[blocks[line] + 1].content, int(token.tag[1]), above)
                section.lead = gap
                root.entries.append(section)
            else:
                entry = self._claim(raw, tokens, blocks[line]) if token else FileEntry([raw])
                entry.lead, entry.day, body = gap, section.day, section.listings[0]
                body.opening = body.opening if body.entries else gap
                body.entries.append(entry)
            gap, line = whole[len(raw) :], end
        root.closing = gap
        return root

    @staticmethod
    def _around(raw: str, first: str, last: str, word: Word) -> list[str | Word | Listing]:
        """Cuts a block into its markers and its words, which run from `first` to `last`."""
        end = raw.rfind(last) + len(last)
        start = raw.rfind(first, 0, end) if first == last and "\n" not in raw else raw.find(first)
        if start < 0 or last not in raw:
            return [raw]
        word.raw = raw[start:end]
        return [raw[:start], word, raw[end:]]

    def _heading(self, raw: str, title: str, level: int, above: list[tuple[int, str, str]]) -> FileEntry:
        while above[-1][0] >= level:
            above.pop()
        day, name = _dated(title.split("\n")[0].strip())
        subject = Word("subject", name.strip("*") or above[-1][1], "")
        above.append((level, subject.text, day or above[-1][2]))
        pieces = self._around(raw, subject.text, subject.text, subject) if name.strip("*") else [raw, subject]
        return FileEntry([*pieces, Listing()], day=above[-1][2], is_fixed=bool(day))

    def _claim(self, raw: str, tokens: "list[Token]", at: int) -> FileEntry:
        is_row = tokens[at].type == "tr_open"
        content = raw.lstrip("> \t").strip("| \t") if is_row else tokens[at + 1].content
        lines = [line.strip() for line in content.split("\n")]
        if not any(map(str.isalnum, "".join(lines))):
            return FileEntry([raw])
        holds_more = at > 0 and tokens[at - 1].type == "list_item_open" and tokens[at + 3].nesting >= 0
        # A row's cells are padded to line up, which is no part of what it says.
        word = Word("text", " ".join(content.split() if is_row else lines), "")
        return FileEntry(self._around(raw, lines[0], lines[-1], word), is_fixed=holds_more)

    def spell(self, text: str, old: Word) -> tuple[str, str]:
        bare = text.removeprefix(CONTESTED)
        if old.raw and bare == old.text.removeprefix(CONTESTED):
            return text, text.removesuffix(bare) + old.raw.removeprefix(CONTESTED)
        text = " ".join(text.split())
        blocks = _parser().parse(text)
        # Words that start like a heading, a list or a fence must stay words.
        if old.role == "text" and (not blocks or blocks[0].type != "paragraph_open"):
            text = re.sub(r"^(\d*)", r"\1\\", text)
        return text, text

    def outline(self) -> list[str]:
        return str(self.root).splitlines()

    def content(self, parts: list[str]) -> str:
        return parts[1]

    @staticmethod
    def scrubbed(raw: str, scrub: Callable[[str], str]) -> str:
        return scrub(raw)

    def new_claim(self, text: str, subject: FileEntry, like: FileEntry | None) -> FileEntry:
        body, word = subject.listings[0], Word("text", "", "")
        word.text, word.raw = self.spell(text, word)
        others = [entry for entry in body.entries if not entry.is_ours]
        bullet = _BULLET.match(str(others[-1]).lstrip()) if others else None
        if not body.entries and str(subject):
            body.opening = self.newline
        if self._separator and not bullet:
            return FileEntry([word], self._separator, subject.day)
        lead = self.newline if bullet or not others else 2 * self.newline
        return FileEntry([bullet[0] if bullet else "- ", word], lead, subject.day)

    def new_subject(self, name: str, type_: str) -> Spot:
        word = Word("subject", "", "")
        word.text, word.raw = self.spell(name, word)
        entry = FileEntry(["## ", word, Listing()], 2 * self.newline, self.root.entries[0].day)
        return Spot(entry, self.root, None)


def read_markdown(path: Path, reading: Reading, progress: Progress) -> Iterator[Node | Link]:
    """Reads each file as a source. What several files say in the same words is one claim."""
    mint, files = Mint(reading.stamp), markdown_files(path)
    earlier = reading.earlier.file_sources(MarkdownFile.origin) if reading.earlier else []
    seen: set[str] = set()
    for done, (file, name) in enumerate(files.items()):
        progress(f"Importing {name}", done / len(files))
        own = replace(reading, name=name, path=encodable(str(file.resolve())))
        document = MarkdownFile(reading.unedited[file] if file in reading.unedited else read_bytes(file), own)
        claims: dict[str, Telling] = {}
        entities: set[str] = set()
        for spot in document.spots():
            if not (text := spot.entry.said("text")):
                continue
            key, time = document.id_of(spot), parse_time(spot.entry.day)
            claims[key], subject = Telling(key, time, ""), document.entity_id(spot.subject)
            entities.add(subject)
            if spot.subject and subject not in seen:
                yield mint.node(subject, Kind.AGENT, name=spot.subject, type="system")
            if key not in seen:
                state: dict[str, Value | None] = {POSITION: len(seen), UNDATED: None if time else True}
                state["status"] = "contested" if text.startswith(CONTESTED) else None
                content = text.removeprefix(CONTESTED)
                yield mint.node(key, Kind.FACT, content=content, ingested_at=time, **state)
                yield from [mint.link(key, LinkType.CONCERNS, subject)] if spot.subject else []
            seen |= {key, subject}
        namesakes = [each for each in earlier if Path(each.node.text).name == file.name]
        if claims:
            yield from file_sourcing(claims, entities, document.origin, own, namesakes)
    if not seen:
        raise UserError(
            f"{reading.name} has no list item, paragraph or table row, so there is nothing to import."
        )
