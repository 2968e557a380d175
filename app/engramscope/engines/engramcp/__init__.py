"""EngraMCP has the canonical nodes and links. Its recall ignores status, but skips empty content."""

from engramscope.engines.engramcp import oddities
from engramscope.engines.protocol import Engine, Sample
from engramscope.memory.columns import Mask, NodeColumns
from engramscope.memory.vocabulary import MEMORY_LABEL, Kind


class EngraMcp(Engine):
    name = "EngraMCP"
    still_recalled = "EngraMCP returns a retracted claim, with its status, if it was kept visible."
    node_oddities = staticmethod(oddities.node_oddities)
    link_oddities = staticmethod(oddities.link_oddities)

    def recognises(self, sample: Sample) -> bool:
        # Release 0.1.0 imported memories in among mcp-neo4j-memory's nodes, which share this label.
        has_kinds = any(Kind.of(labels) is not Kind.UNKNOWN for labels in sample.labels(MEMORY_LABEL))
        return (has_kinds and any(sample.nodes(MEMORY_LABEL, "id"))) or any(
            sample.links("SOURCED_FROM", "credibility")
        )

    def why_not(self, action: str) -> str:
        if action == "repair":
            return "This memory needs no repair, since its records are read as they are."
        return "This memory has no summaries or episodes to rewrite." if action == "rewrite_passage" else ""

    def hides_already(self, nodes: NodeColumns) -> Mask:
        # An earlier release left withheld words on the node, where the engine can come upon them.
        return nodes.forgotten & ~nodes.withheld


ENGRAMCP = EngraMcp()
