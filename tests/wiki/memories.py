"""Small memory graphs for the export's tests, and ways to read the vault that results."""

import json
from pathlib import Path

import frontmatter
import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.graph import Graph
from engramscope.memory.records import Link, Node, updated
from engramscope.memory.vocabulary import Kind, LinkType
from engramscope.wiki import ExportOptions, plan_export, write_export
from engramscope.workspace.exports.vault import plan_vault

DEMO = Path(__file__).parents[2] / "resources" / "demo.jsonl"


class Memory:
    """A graph that a test can change between exports. It is its own Archive."""

    def __init__(self):
        self.stored, self.links, self.journal, self.replaced = {}, [], {}, {}

    def add(self, key, kind, text, **properties):
        text_property = {"Source": "citation", "Agent": "name", "Artifact": "name"}.get(kind, "content")
        properties = {"id": key, text_property: text, "ingested_at": "2026-03-02T08:00:00Z", **properties}
        self.stored[key] = Node(key, Kind.named(kind).labels, properties)

    def link(self, start, label, end, **properties):
        self.links.append(Link(start, label, end, properties))

    def set(self, key, **values):
        node = self.stored[key]
        self.stored[key] = Node(key, node.labels, updated(node.properties, values))

    def remove(self, key):
        del self.stored[key]
        self.links = [link for link in self.links if key not in (link.start, link.end)]

    def nodes(self, keys):
        return {key: self.stored[key] for key in keys}

    def contradictions(self, keys):
        wanted = set(keys)
        return [
            link
            for link in self.links
            if link.type is LinkType.CONTRADICTS and {link.start, link.end} & wanted
        ]

    def history(self, keys):
        return {key: self.journal[key] for key in keys if key in self.journal}

    def former_texts(self):
        return {}

    def findings(self, scanned, among):
        return scanned

    def successors(self, keys):
        return {key: self.replaced[key] for key in keys if key in self.replaced}

    def plan(self, vault, *keys, positions="in a row", write_up=None, **options):
        graph = Graph.build(self.stored.values(), self.links)
        if isinstance(positions, str):
            place = {key: at for at, key in enumerate(sorted(self.stored))}
            positions = np.array([(place[key], 0) for key in self.stored], np.float32)
        chosen = graph.rows_of(keys or self.stored)
        return plan_export(
            RatedGraph.of(graph),
            chosen,
            self,
            vault,
            ExportOptions(**options),
            positions=positions,
            write_up=write_up,
        )

    def export(self, vault, *keys, **options):
        return write_export(self.plan(vault, *keys, **options))


def depot():
    """One of everything: an entity, sources that cite, a dispute and a pattern."""
    memory = Memory()
    memory.add("depot", "Agent", "Skerrow depot", type="organization", aliases=["Skerrow"])
    memory.add("log", "Source", "Backup log", reliability="B", type="system_log", ref="logs/backup")
    memory.add("blog", "Source", "Vendor blog", reliability="D")
    memory.add("forum", "Source", "Forum post", reliability="E")
    memory.add("nightly", "Fact", "Backups run nightly.")
    memory.add("weekly", "Fact", "Backups run weekly.", ingested_at="2026-04-01T08:00:00Z")
    memory.add(
        "outage", "Event", "The power failed.", occurred_at="2026-02-10T03:00:00Z", temporal_precision="month"
    )
    memory.add("habit", "Pattern", "The depot is careful.", derivation_depth=1)
    for route in (
        "nightly SOURCED_FROM log",
        "weekly SOURCED_FROM blog",
        "blog CITES forum",
        "weekly CONTRADICTS nightly",
        "nightly CONCERNS depot",
        "outage CONCERNS depot",
        "habit DERIVED_FROM nightly",
    ):
        memory.link(*route.split())
    return memory


def demo():
    memory, keys = Memory(), {}
    for item in map(json.loads, DEMO.read_text(encoding="utf-8").splitlines()):
        if item["type"] == "node":
            key = keys[item["id"]] = item["properties"]["id"]
            memory.stored[key] = Node(key, frozenset(item["labels"]), item["properties"])
        else:
            ends = keys[item["start"]["id"]], keys[item["end"]["id"]]
            memory.link(ends[0], item["label"], ends[1], **item.get("properties", {}))
    return memory


def export(workspace, vault, *keys, write_up=None, **options):
    """These nodes of a stored memory, or else all of it, freshly read."""
    rated = workspace.load()
    rows = np.arange(len(rated.graph))
    positions = np.column_stack([np.argsort(np.argsort(rated.graph.nodes.key)), rows * 0]).astype(np.float32)
    chosen, wanted = rated.graph.rows_of(keys) if keys else rows, ExportOptions(**options)
    return write_export(
        plan_vault(workspace, rated, chosen, vault, wanted, positions=positions, write_up=write_up)
    )


def files_by_id(vault):
    posts = {file: frontmatter.load(file) for file in vault.rglob("*.md") if file.is_file()}
    return {post["memory_id"]: file for file, post in posts.items() if "engramscope_format" in post}


def page(vault, key):
    return frontmatter.load(files_by_id(vault)[key])


def snapshot(folder):
    """Each file's bytes and inode: a file that is rewritten, even with the same text, gets another inode."""
    return {file: (file.read_bytes(), file.stat().st_ino) for file in folder.rglob("*") if file.is_file()}


def edit(file, old, new):
    text = file.read_bytes().decode()
    assert old in text
    file.write_bytes(text.replace(old, new, 1).encode())
