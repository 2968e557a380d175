"""Plans an erasure, and writes it in one transaction with its digests and its receipt."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import NamedTuple
from uuid import uuid4

from engramscope.corrections.changes import Changes, NativeChanges
from engramscope.engines.erasing import (
    PASSAGE_TO_CHECK,
    TEXT,
    Place,
    Rewriting,
    keys_by_id,
    quoted_sentences,
    users_by_id,
)
from engramscope.engines.known import through_engine
from engramscope.engines.protocol import Engine, MemoryReader, MemoryStore, Stale
from engramscope.engines.scrubbing import SHORTEST_EDIT, Erasure
from engramscope.memory.erased import LEAST_WORDS, PLACEHOLDER, LooseWordFinder, WordFinder, digests_record
from engramscope.memory.errors import UserError
from engramscope.memory.journal import ERASE, Entry
from engramscope.memory.own_records import RECORD_LABEL
from engramscope.memory.progress import Progress
from engramscope.memory.quotations import Phrases, words_of
from engramscope.memory.records import Node
from engramscope.memory.sameness import SUBJECT_LINKS
from engramscope.memory.times import now
from engramscope.memory.values import as_list
from engramscope.memory.vocabulary import GROUND_LINKS, Family, LinkType
from engramscope.memory.wording import counted, listed, quoted
from engramscope.operations.load import as_node
from engramscope.stores.protocol import WAITING, Reader
from engramscope.stores.selection import SEARCHED_PROPERTIES

CONFIRMATION = "erase"
"""An analyst types this word to confirm an erasure."""
_SHORTEST_TEXT, _MOST_CHECKED = 3, 200
_KINDS = {Family.CLAIM: "claim", Family.DERIVED: "claim", Family.ENTITY: "entity", Family.SOURCE: "source"}
_NAMES = (*SEARCHED_PROPERTIES, "group_id", "merged_from_ids")
_SENTENCE_END = re.compile(r"(?<=[.!?\n])(?=\s)|(?<=\n)")


@dataclass(frozen=True)
class ErasureRequest:
    ids: Sequence[str] = ()
    texts: Sequence[str] = ()
    edits: Mapping[str, str] = field(default_factory=dict)
    """Maps the text of a place in the preview to the text that the analyst wants there instead."""


@dataclass(frozen=True)
class ErasurePreview:
    erasure: Erasure
    rewriting: Rewriting
    removed: list[Place]
    to_check: list[Place]

    @property
    def places(self) -> list[Place]:
        return [*self.removed, *self.rewriting.places]


class ErasureReceipt(NamedTuple):
    entry: Entry
    erased: dict[str, int]
    """Counts the erased places by kind."""
    left: dict[str, int]
    """Counts by kind the places that a second search still found after the writes."""


def tally(places: Iterable[Place]) -> dict[str, int]:
    return dict(Counter(place.kind for place in places))


def in_words(counts: Mapping[str, int]) -> str:
    named = {Family.ENTITY.noun if kind == "entity" else kind: count for kind, count in counts.items()}
    return listed([counted(count, kind, re.sub("y$", "ie", kind) + "s") for kind, count in named.items()])


def plan_erasure(store: MemoryStore, request: ErasureRequest, progress: Progress) -> ErasurePreview:
    for text in request.texts:
        if len(text.strip()) < _SHORTEST_TEXT or text.strip().lower() in PLACEHOLDER:
            raise UserError(f"{quoted(text)} is too short to erase wherever it stands; give more of it.")
    whole = store if store.tenant is None else through_engine(store.native)
    with whole.reading() as reader, store.native.reading() as native:
        progress("Reading the memory", None)
        memory = _Memory(reader, native, store.engine) if request.ids or store.tenant is not None else None
        erasure = Erasure(WordFinder(request.texts))
        removed, to_check = list[Place](), list[Place]()
        if memory:
            gone = memory.closure([memory.named(key, store.tenant) for key in request.ids])
            erasure = memory.erasure(store, gone, request.texts)
            removed = [
                Place(_KINDS.get(node.family, "record"), f"Removed {node.family.noun}", node.text, node.key)
                for node in gone
            ]
            to_check = _unchanged_passages(reader, gone[:_MOST_CHECKED], erasure.finder)
        edits = [pair for old, new in request.edits.items() for pair in _edited_sentences(old, new)]
        erasure = replace(erasure, edits=[(old, erasure.finder.scrub(new)) for old, new in edits])
        rewriting = Rewriting(native, store.engine, erasure, progress)
    listed_already = {place.text for place in to_check}
    to_check += [place for place in rewriting.to_check if place.text not in listed_already][:_MOST_CHECKED]
    return ErasurePreview(erasure, rewriting, removed, to_check)


def _unchanged_passages(reader: MemoryReader, gone: Sequence[Node], finder: WordFinder) -> list[Place]:
    """Finds the passages that the removed claims were read from, and that stay as they are."""
    excerpts = [(node, each) for node in gone for each in reader.excerpts(node.key)]
    removed = {each.title for node, each in excerpts if node.family is not Family.CLAIM}
    texts = {each.title: each.text for _, each in excerpts if each.title not in removed}
    return [Place(PASSAGE_TO_CHECK, title, text) for title, text in texts.items() if not finder.spans(text)]


def _edited_sentences(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Splits an edit into sentences, so that it also reaches a passage's copies and earlier versions."""
    before, after = _SENTENCE_END.split(old), _SENTENCE_END.split(new)
    pairs = [
        ("".join(before[a:b]).strip(), "".join(after[c:d]).strip())
        for change, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        if change != "equal"
    ]
    yield from pairs if all(len(sentence) >= SHORTEST_EDIT for sentence, _ in pairs) else [(old, new)]


class _Memory:
    """Holds the canonical nodes of every tenant, and the removed nodes that only the journal still has."""

    def __init__(self, reader: MemoryReader, native: Reader, engine: Engine) -> None:
        self._reader, self._native = reader, native
        self._keys_by_id = keys_by_id(native, engine)
        self._users = {
            self._keys_by_id.get(id_, id_): each for id_, each in users_by_id(native, engine).items()
        }
        scanned = {n.handle: as_node(n) for n in reader.scan_nodes(_NAMES) if RECORD_LABEL not in n.labels}
        self._nodes = {node.key: node for node in scanned.values()}
        self._stored = set(self._nodes)
        self._subjects: defaultdict[str, set[str]] = defaultdict(set)
        self._grounds: defaultdict[str, set[str]] = defaultdict(set)
        self._near: defaultdict[str, set[str]] = defaultdict(set)
        self._absorbed = defaultdict(
            set, {k: set(as_list(n.properties.get("merged_from_ids"))) for k, n in self._nodes.items()}
        )
        for table in reader.link_tables():
            for start, label, end in zip(table.starts, table.labels, table.ends, strict=True):
                if start in scanned and end in scanned:
                    self._link(scanned[start].key, label, scanned[end].key)
        steps = [Changes.from_body(body) for _, body in native.entries_with_bodies()]
        self._earlier_texts: defaultdict[str, list[str]] = defaultdict(list)
        for change in (change for step in steps for change in step.nodes):
            self._earlier_texts[change.key] += [
                text for name in ("content", "name") for text in as_list((change.before or {}).get(name))
            ]
            if change.key not in self._stored and None in (change.before, change.after):
                self._nodes[change.key] = change.node
            self._absorbed[change.key].update(as_list((change.after or {}).get("merged_from_ids")))
        for link in (link for step in steps for link in step.links):
            if link.start in self._nodes and link.end in self._nodes:
                self._link(*link.route, is_past=True)

    def _link(self, start: str, label: str, end: str, *, is_past: bool = False) -> None:
        type_ = LinkType.of(label)
        if type_ in SUBJECT_LINKS and self._nodes[start].family is Family.ENTITY:
            start, end = end, start
        # A link that a step took from a stored claim no longer says what that is about.
        if (is_past and start in self._stored) or not self._nodes[start].family.is_statement:
            return
        if type_ in (*SUBJECT_LINKS, *GROUND_LINKS):
            (self._subjects if type_ in SUBJECT_LINKS else self._grounds)[start].add(end)
            self._near[end].add(start)

    def named(self, key: str, tenant: str | None) -> str:
        if key not in self._nodes or self._is_foreign(key, tenant):
            raise UserError(f"Nothing has the id {quoted(key, 100)}; check the id with `list`.")
        return key

    def _is_foreign(self, key: str, tenant: str | None) -> bool:
        return tenant is not None and bool(owners := self._owners(key)) and tenant not in owners

    def _owners(self, key: str) -> Sequence[str]:
        """Returns the tenants that own a node. A node that all tenants share has no owners."""
        return self._users.get(key) or list(filter(None, [self._nodes[key].tenant]))

    def closure(self, keys: Sequence[str]) -> list[Node]:
        """Adds the nodes' claims and copies, what was merged into them, and what rests on them alone."""
        copies = defaultdict(list)
        for key, node in self._nodes.items():
            if node.family is Family.CLAIM:
                copies[self._identity(node)].append(key)
        line, gone = list(dict.fromkeys(keys)), set(keys)
        standing = {key: set(grounds) for key, grounds in self._grounds.items()}
        for key in line:
            node = self._nodes[key]
            more = [each for each in self._absorbed[key] if each in self._nodes and each not in self._stored]
            more += copies.pop(self._identity(node), []) if key in keys else []
            for claim in self._near[key]:
                standing.get(claim, set()).discard(key)
                if key in self._subjects[claim] or not standing[claim]:
                    more.append(claim)
            line += sorted(set(more) - gone)
            gone.update(more)
        return [self._nodes[key] for key in line]

    def _identity(self, node: Node) -> object:
        return node.family, words_of(node.text), frozenset(self._subjects[node.key]), node.tenant

    def erasure(self, store: MemoryStore, gone: Sequence[Node], texts: Sequence[str]) -> Erasure:
        keys, tenants = {node.key for node in gone}, {t for n in gone for t in self._owners(n.key) or [""]}
        tenant = store.tenant
        if tenant is None and len(tenants) == 1:
            tenant = min(tenants) or None
        disowned = {key for key in keys if store.tenant is not None and len(self._owners(key)) > 1}
        foreign = disowned | {key for key in (*self._nodes, *self._users) if self._is_foreign(key, tenant)}
        staying = [self._nodes[key] for key in self._stored - keys - foreign]
        names = [name for node in gone if node.family is Family.ENTITY for name in _names(node)]
        phrases = [*(name for name in names if len(name) > 1), *self._sentences(store, gone, staying)]
        namesakes = (name for node in staying if node.family is Family.ENTITY for name in _names(node))
        # The journal knows a user's copy by its native id.
        keys |= {id_ for id_, key in self._keys_by_id.items() if key in keys and id_ not in self._nodes}
        return Erasure(
            WordFinder(texts, phrases, namesakes),
            keys - disowned,
            WordFinder(phrases=[t for node in gone for t in (node.text, *self._earlier_texts[node.key])]),
            tenant=tenant,
            foreign=foreign,
            foreign_finder=WordFinder(texts if store.tenant is None else ()),
            disowned=disowned,
            keys_by_id=self._keys_by_id,
            surnames={last for name in names if " " in name and (last := name.split(" ")[-1]).istitle()},
        )

    def _sentences(self, store: MemoryStore, gone: Sequence[Node], staying: Sequence[Node]) -> list[str]:
        """Chooses the words to erase everywhere. Alice's "Lives in Paris" takes nothing from Bob's."""
        claims = [node for node in gone if node.family.is_statement]
        quotable = quoted_sentences(self._native, store.engine, [node.key for node in claims])
        named: list[str] = []
        unnamed: defaultdict[str, set[str]] = defaultdict(set)
        for node in claims:
            subjects = self._subjects[node.key]
            names = Phrases(name for key in subjects for name in _names(self._nodes[key]))
            for sentence in {node.text, *quotable.get(node.key, ())}:
                if names.are_in(sentence):
                    named.append(sentence)
                elif len(words_of(sentence)) >= LEAST_WORDS or re.search(r"\d.*\d.*\d", sentence):
                    unnamed[sentence] |= subjects
        sought, about = Phrases(unnamed), {words_of(sentence): keys for sentence, keys in unnamed.items()}
        shared = {
            words
            for node in staying
            if (subjects := self._subjects[node.key])
            for words in sought.found_in(node.text)
            if about[words] and subjects.isdisjoint(about[words])
        }
        return named + [sentence for sentence in unnamed if words_of(sentence) not in shared]


def _names(entity: Node) -> list[str]:
    return [str(name) for key in ("name", "aliases") for name in as_list(entity.properties.get(key))]


def commit_erasure(
    store: MemoryStore, preview: ErasurePreview, author: str, reason: str, progress: Progress
) -> ErasureReceipt:
    """Writes the erasure, or raises Stale if it would change a place that the preview did not show."""
    erasure, seen, engine = preview.erasure, preview.rewriting, store.engine
    with store.native.writing(journalled=True, progress=progress) as writer:
        progress(WAITING, None)
        sequence = writer.lock_journal() + 1
        seen.lock(writer)
        rewriting = Rewriting(writer, engine, erasure, progress)
        if not _addresses(rewriting) <= _addresses(seen):
            raise Stale(store.name)
        progress("Erasing", None)
        rewriting.write(writer)
        loose, foreign = LooseWordFinder(erasure.finder), LooseWordFinder(erasure.foreign_finder)
        again = Rewriting(
            writer, engine, replace(erasure, edits=(), finder=loose, foreign_finder=foreign), progress
        )
        counts = tally([*preview.removed, *rewriting.places])
        left = tally([*again.places, *again.left, *(Place(TEXT, each) for each in again.removed)])
        tenant = None if erasure.foreign_finder.spellings else erasure.tenant
        filed = NativeChanges(engine.name, [] if tenant is None else [tenant], Changes())
        changes = Changes(native=filed if engine.is_projected else None)
        entry = Entry(
            sequence=sequence,
            id=uuid4().hex,
            at=now().text,
            author=erasure.finder.scrub(author),
            action=ERASE,
            summary=f"Erase {in_words(counts)}; a second search found {in_words(left) or 'nothing'}",
            reason=erasure.finder.scrub(reason),
            step=sequence,
            format=changes.format,
        )
        digests = digests_record(entry.id, erasure.finder, erasure.gone, rewriting.reworded, tenant)
        writer.create_nodes([(frozenset([RECORD_LABEL]), digests)])
        writer.append(entry, changes.journal_keys, changes.as_body())
        progress("Committing", None)
    return ErasureReceipt(entry, counts, left)


def _addresses(rewriting: Rewriting) -> set[str]:
    return rewriting.removed | {place.address for place in rewriting.places}
