"""Reads which findings an analyst has dismissed. Dismissals are kept in the memory as own records."""

from collections import defaultdict
from collections.abc import Collection

from engramscope.memory.graph import Graph
from engramscope.memory.own_records import DISMISSAL
from engramscope.memory.values import as_list


class Dismissals:
    def __init__(self, graph: Graph) -> None:
        self._groups: defaultdict[tuple[str, str], list[frozenset[str]]] = defaultdict(list)
        for record in graph.records.values():
            if record.properties.get("record") == DISMISSAL:
                ids = frozenset(map(str, as_list(record.properties.get("ids"))))
                for key in ids:
                    self._groups[_question(str(record.properties.get("kind"))), key].append(ids)
        self.kinds = {kind for kind, _ in self._groups}

    def covers(self, kind: str, ids: Collection[str]) -> bool:
        """Says whether one dismissal names all these ids. A group that has gained a claim is new again."""
        groups = self._groups.get((_question(kind), next(iter(ids), "")), ())
        return any(group.issuperset(ids) for group in groups)


def _question(kind: str) -> str:
    """Treats a change as a conflict, since a later scan may take the same pair for either."""
    return "conflict" if kind == "change" else kind
