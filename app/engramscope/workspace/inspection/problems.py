"""Checks loaded nodes' stored properties, which a Graph does not hold, for the "Data problems" list."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest
from engramscope.engines.keys import KeyedNodes
from engramscope.engines.protocol import Engine, MemoryReader, MemoryStore
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.memory.records import Link, Node
from engramscope.memory.text import fold
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.review.check import Problems
from engramscope.workspace.workspace import Workspace

_PEELINGS = 8
_LOST = "Has lost"
_STOP_WORDS = frozenset(
    """the an and or but of to in on at for with is are was it this that these those he she they we you
    there here what which who yes no not none null undefined nothing something anything everything""".split()  # noqa: SIM905
)


def find_problems(store: MemoryStore, graph: Graph, progress: Progress = silent) -> Problems:
    found: defaultdict[str, dict[str, None]] = defaultdict(dict)
    engine = store.engine
    with store.reading() as reader:
        for keys in in_batches(graph.nodes.key.tolist(), "Checking the data", progress, 5000):
            keyed = KeyedNodes(reader)
            handles = keyed.resolve(keys)
            for node in keyed.nodes.values():
                for sentence in engine.node_oddities(node):
                    found[sentence][node.key] = None
            for key, sentences in losses(reader, engine, keys).items():
                for sentence in sentences:
                    found[sentence][key] = None
            subjects: Counter[str] = Counter()
            for _, start, label, end, properties in reader.links(handles, "out"):
                subjects[keyed.nodes[start].key] += label == LinkType.CONCERNS.name
                # Handles serve for the ends, since the check only compares them.
                for sentence in engine.link_oddities(Link(start, label, end, properties)):
                    found[sentence][keyed.nodes[start].key] = None
            for node in keyed.nodes.values():
                if sentence := _flaw_in_graph(graph, node, subjects[node.key]):
                    found[sentence][node.key] = None
        found.update((sentence, {}) for sentence in reader.unshown())
    problems = {sentence: list(keys) for sentence, keys in found.items()}
    return problems | {sentence: graph.keys(rows) for sentence, rows in _cycles(graph)}


def _flaw_in_graph(graph: Graph, node: Node, subject_count: int) -> str:
    """Describes a careless extraction, if any: a stop word as an entity, or a relation that lacks an end."""
    if node.family is Family.ENTITY:
        is_acronym = node.text in ("IT", "WHO")
        return "Is named by a stop word" if fold(node.text) in _STOP_WORDS and not is_acronym else ""
    verb = node.properties.get("relation_type")
    if not isinstance(verb, str) or subject_count > 1 or node.is_retired or node.key not in graph.rows:
        return ""
    start, is_relation, end = fold(node.text).partition(f" {fold(verb).replace('_', ' ')} ")
    subjects = graph.outgoing(LinkType.CONCERNS)[graph.rows[node.key]]
    names = {fold(name) for row in subjects for name in (graph.text(row), *graph.nodes.aliases[row])}
    if not is_relation or len(subjects) < subject_count:
        return ""
    return "Relates a subject to itself" if {start, end} <= names else "Relates to a subject that is missing"


def losses(reader: MemoryReader, engine: Engine, keys: Collection[str]) -> dict[str, list[str]]:
    """Returns a sentence on each lost property, by the key of each node that a repair would help."""
    return {
        key: [f"{_LOST} `{name}`, without which {engine.name} fails" for name in names]
        for key, names in reader.lost_properties(keys).items()
    }


def can_repair(problems: Problems | None) -> bool:
    return any(sentence.startswith(_LOST) for sentence in problems or ())


def plan_repair(workspace: Workspace, reason: str = "", progress: Progress = silent) -> Preview | None:
    """Plans one step for all the loaded records that have lost a required property, if there are any."""
    damaged: list[str] = []
    with workspace.store.reading() as reader:
        for keys in in_batches(workspace.rated.graph.nodes.key.tolist(), "Checking the data", progress, 5000):
            damaged += losses(reader, workspace.engine, keys)
    payload = {"reason": reason} if reason else {}
    requests = [CorrectionRequest(target_id=key, action="repair", payload=payload) for key in damaged]
    return workspace.preview(requests, progress=progress) if requests else None


def _cycles(graph: Graph) -> Iterator[tuple[str, Rows]]:
    for type_, noun in ((LinkType.CITES, "citations"), (LinkType.DERIVED_FROM, "derivations")):
        start, end = graph.links.start[graph.typed(type_)], graph.links.end[graph.typed(type_)]
        # A link that follows no other is in no cycle. Dropping those clears most memories without SciPy.
        for _ in range(_PEELINGS):
            follows = graph.mask(end)[start]
            start, end = start[follows], end[follows]
        if not len(start):
            continue
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        matrix = csr_array((np.ones(len(start)), (start, end)), shape=(len(graph), len(graph)))
        _, component = connected_components(matrix, connection="strong")
        if len(rows := np.flatnonzero(np.bincount(component)[component] > 1)):
            yield f"Is in a cycle of {noun}", rows
