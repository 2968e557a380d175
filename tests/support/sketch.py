"""Small graphs written in a few lines, in the shapes that EngraMCP stores."""

import json
from uuid import uuid4

from engramscope.analysis.rated import RatedGraph
from engramscope.importers.apoc import read_record
from engramscope.memory.graph import Graph
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import Kind

THEN = "2026-04-13T09:00:00Z"


class Sketch:
    """Every method returns the sketch. A node's key is its `id` too, unless a property says otherwise."""

    def __init__(self):
        self.records = []

    def node(self, key, labels, /, **properties):
        properties = {"id": key, "created_at": THEN, "updated_at": THEN, **properties}
        self.records.append({"type": "node", "id": key, "labels": sorted(labels), "properties": properties})
        return self

    def link(self, start, label, end, /, **properties):
        ends = {"start": {"id": start}, "end": {"id": end}}
        properties = {"created_at": THEN, **properties}
        self.records.append({"type": "relationship", "label": label, "properties": properties, **ends})
        return self

    def source(self, key, reliability="C", /, **properties):
        usual = {"type": "report", "reliability": reliability, "citation": f"Source {key}"}
        return self.node(key, Kind.SOURCE.labels, **{**usual, "ingested_at": THEN, **properties})

    def claim(self, key, /, *sources, kind=Kind.FACT, **properties):
        usual = {"content": f"Claim {key}", "status": "active", "ingested_at": THEN}
        if kind is Kind.OBSERVATION:
            usual["observed_at"] = THEN
        if kind.is_temporal:
            usual |= {"occurred_at": THEN, "temporal_precision": "exact"}
        self.node(key, kind.labels, **usual | properties)
        for source in sources:
            self.link(key, "SOURCED_FROM", source, credibility="6")
        return self

    def derived(self, key, /, *grounds, kind=Kind.PATTERN, **properties):
        usual = {"content": f"{kind} {key}", "status": "active", "derivation_depth": kind.depth}
        self.node(key, kind.labels, **usual | {"derivation_run_id": "run", "derived_at": THEN} | properties)
        for ground in grounds:
            self.link(key, "DERIVED_FROM", ground)
        return self

    def entity(self, key, /, kind=Kind.AGENT, **properties):
        usual = {"type": "system", "aliases": []} if kind is Kind.AGENT else {"type": "document"}
        return self.node(key, kind.labels, **{"name": f"Entity {key}", **usual, **properties})

    def contradiction(self, start, end, /, **properties):
        return self.link(start, "CONTRADICTS", end, **{"resolution_status": "unresolved", **properties})

    def write(self, folder):
        path = folder / f"{uuid4().hex}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in self.records), "utf-8")
        return path

    def into(self, memory):
        """Import the sketch, and open the memory."""
        memory.fill(self.write(memory.folder))
        return memory.open()

    def rated(self):
        return rated_graph(map(read_record, self.records))


def rated_graph(records):
    """Nodes go by their keys in the file."""
    records = list(records)
    nodes = [record for record in records if isinstance(record, Node)]
    return RatedGraph.of(Graph.build(nodes, [record for record in records if not isinstance(record, Node)]))


def small_memory():
    """Two claims under a Pattern, a Concept and a Rule; a rival to one of them; a duplicate entity."""
    return (
        Sketch()
        .source("good", "A")
        .source("poor", "D")
        .claim("a", "good")
        .claim("b", "poor")
        .claim("rival", "poor", "good")
        .contradiction("rival", "a")
        .derived("pattern", "a", "b")
        .derived("concept", "pattern", kind=Kind.CONCEPT)
        .derived("rule", "concept", kind=Kind.RULE)
        .entity("acme", name="Acme", aliases=["ACME"])
        .entity("twin", name="Acme Ltd", aliases=["Acme", "Acme Limited"])
        .entity("manual", Kind.ARTIFACT)
        .link("a", "CONCERNS", "acme", role="subject")
        .link("b", "MENTIONS", "twin")
        .link("twin", "POSSIBLY_SAME_AS", "acme", similarity_score=0.9)
    )
