"""Seeded memories of any size, for measuring."""

import random
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import accumulate, product

from engramscope.memory.graph import Graph
from engramscope.memory.records import Link, Node
from engramscope.memory.times import time_value
from engramscope.memory.values import Value
from engramscope.memory.vocabulary import Kind
from engramscope.stores.protocol import Store

_SYLLABLES = (
    "ba",
    "cor",
    "den",
    "fi",
    "gal",
    "hu",
    "jen",
    "ko",
    "lim",
    "mor",
    "nu",
    "pel",
    "ras",
    "sto",
    "tiv",
    "vo",
)
WORDS = ["".join(parts) for parts in product(_SYLLABLES, repeat=3)]
_CLAIM_KINDS = (*[Kind.FACT] * 6, *[Kind.OBSERVATION] * 2, Kind.EVENT, Kind.DECISION)
_START = datetime(2026, 1, 1, tzinfo=UTC).timestamp()
_BATCH = 20_000


@dataclass
class Memory:
    random: random.Random
    nodes: list[Node] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    clock: float = _START
    _now: Value = ""

    def graph(self) -> Graph:
        return Graph.build(self.nodes, self.links)

    def write_to(self, store: Store) -> None:
        """In many transactions, so that no size needs a large heap."""
        handles: dict[str, str] = {}
        for start in range(0, len(self.nodes), _BATCH):
            nodes = self.nodes[start : start + _BATCH]
            with store.writing() as writer:
                made = writer.create_nodes([(node.labels, node.properties) for node in nodes])
            handles.update(zip((node.key for node in nodes), made, strict=True))
        for start in range(0, len(self.links), _BATCH):
            links = self.links[start : start + _BATCH]
            with store.writing() as writer:
                writer.create_links(
                    [(handles[e.start], e.label, handles[e.end], e.properties) for e in links]
                )

    def sentence(self, words: int) -> str:
        return " ".join(self.random.choices(WORDS, k=words)).capitalize()

    def add(self, kind: Kind, **properties: Value) -> str:
        key = f"{kind.name.lower()}-{len(self.nodes)}"
        self.clock += self.random.expovariate(1 / 200)
        self._now = time_value(datetime.fromtimestamp(self.clock, UTC))
        times = ["created_at", "updated_at", "derived_at" if kind.depth else "ingested_at"]
        times += ["occurred_at"] * kind.is_temporal + ["observed_at"] * (kind is Kind.OBSERVATION)
        self.nodes.append(
            Node(key, kind.labels, {"id": key, **dict.fromkeys(times, self._now), **properties})
        )
        return key

    def link(self, start: str, label: str, end: str, **properties: Value) -> None:
        self.links.append(Link(start, label, end, {"created_at": self._now, **properties}))

    def source(self) -> str:
        letter, agent = self.random.choice("ABBCCCCDEF"), f"agent-{self.random.randrange(6)}"
        return self.add(
            Kind.SOURCE, type="report", reliability=letter, ref=f"doc:{len(self.nodes)}", agent_id=agent
        )

    def entity(self) -> str:
        return self.add(Kind.AGENT, name=self.sentence(2), aliases=[], type="organization")

    def claim(self, sources: set[str], entities: set[str], opening: str = "") -> str:
        kind = self.random.choice(_CLAIM_KINDS)
        key = self.add(kind, content=f"{opening}{self.sentence(8)}.", status="active")
        for source in sorted(sources):
            self.link(
                key,
                "SOURCED_FROM",
                source,
                credibility="6",
                extracted_at=self._now,
                extraction_method="llm_extraction",
            )
        for entity in sorted(entities):
            self.link(key, "CONCERNS", entity)
        return key

    def derived(self, kind: Kind, grounds: list[str]) -> str:
        run: dict[str, Value] = {
            "derivation_depth": kind.depth,
            "derivation_run_id": f"run-{len(self.nodes) // 5000}",
        }
        key = self.add(kind, content=f"{self.sentence(6)}.", status="active", **run)
        for lower in grounds:
            self.link(key, "DERIVED_FROM", lower, derived_at=self._now, weight=1.0)
        return key


def realistic(size: int, seed: int = 0) -> Memory:
    """Topics of all sizes with their own hubs, a few hubs that span them, and many loose scraps."""
    memory = Memory(random.Random(seed))
    hubs = [memory.entity() for _ in range(max(2, size // 5000))]
    earlier: list[list[str]] = []
    while (room := int(size * 0.9) - len(memory.nodes)) > 20:
        wanted = int(40 * memory.random.paretovariate(0.9))
        earlier.append(_topic(memory, min(wanted, room, max(60, size // 25)), hubs, earlier))
    while len(memory.nodes) < size:
        source = memory.source()
        for _ in range(min(memory.random.randint(1, 4), size - len(memory.nodes))):
            memory.claim({source}, set())
    return memory


def _topic(memory: Memory, size: int, hubs: list[str], earlier: list[list[str]]) -> list[str]:
    pick = memory.random
    sources = [memory.source() for _ in range(max(2, size * 14 // 100))]
    entities = [memory.entity() for _ in range(max(2, size * 7 // 100))]
    for place in range(3, len(sources), 5):
        memory.link(sources[place], "CITES", pick.choice(sources[:place]))
    popularity = list(accumulate(1 / rank for rank in range(1, len(sources) + 1)))
    neighbour, hub = pick.choice(earlier) if earlier else entities, pick.choice(hubs)
    claims: list[str] = []
    for _ in range(size * 74 // 100):
        about = set(pick.choices(entities, cum_weights=popularity[: len(entities)], k=pick.choice((1, 2, 2))))
        about |= (
            {pick.choice(neighbour)} if pick.random() < 0.02 else {hub} if pick.random() < 0.01 else set()
        )
        claims.append(
            memory.claim(
                set(pick.choices(sources, cum_weights=popularity, k=pick.choice((1, 1, 2, 2)))), about
            )
        )
        if len(claims) > 1 and (luck := pick.random()) < 0.3:
            other = pick.choice(claims[-12:-1])
            label, more = (
                ("CONTRADICTS", {"resolution_status": "unresolved"}) if luck < 0.02 else ("SUPPORTS", {})
            )
            memory.link(claims[-1], label, other, **more)
    level = claims
    for kind, every, fan in ((Kind.PATTERN, 18, 5), (Kind.CONCEPT, 6, 3), (Kind.RULE, 4, 3)):
        level = [
            memory.derived(kind, level[start : start + fan])
            for start in range(0, len(level) - fan + 1, every)
        ]
    return entities


def one_loud_source(size: int, seed: int = 0) -> Memory:
    """Another shape: one source behind half of all claims, and the rest in long chains of events."""
    memory = Memory(random.Random(seed))
    loud = memory.source()
    while len(memory.nodes) < size // 2:
        memory.claim({loud}, set())
    while len(memory.nodes) < size:
        before = memory.claim({loud}, set())
        for _ in range(min(200, size - len(memory.nodes))):
            before, earlier = memory.claim(set(), set()), before
            memory.link(earlier, "PRECEDED", before)
    return memory


def conversations(size: int, seed: int = 0) -> Memory:
    """What an agent keeps of chats: pairs of people, a source for each chat, and a better rated summary."""
    memory = Memory(random.Random(seed))
    pick = memory.random
    while len(memory.nodes) < size:
        people = {memory.add(Kind.AGENT, name=name): name for name in (memory.sentence(1) for _ in range(2))}
        chats = [("C", pick.randint(5, 14)) for _ in range(pick.randint(20, 32))]
        for letter, count in [("B", pick.randint(30, 90)), *chats]:
            source = memory.add(Kind.SOURCE, reliability=letter, ref=f"chat:{len(memory.nodes)}")
            for person in pick.choices(list(people), k=count):
                memory.claim({source}, {person}, opening=f"{people[person]} ")
            if len(memory.nodes) >= size:
                break
    return memory


def hourglass(size: int, *, one_source: bool = False) -> Memory:
    """So many Rules over one Concept over so many Patterns, each on a claim. The first node is a source."""
    memory = Memory(random.Random(0))
    first, concept = memory.source(), memory.derived(Kind.CONCEPT, [])
    for _ in range(size):
        claim = memory.claim({first if one_source else memory.source()}, set())
        memory.link(concept, "DERIVED_FROM", memory.derived(Kind.PATTERN, [claim]))
        memory.derived(Kind.RULE, [concept])
    return memory
