"""Reads a committed step back, and says exactly what differs from what was meant."""

from collections import Counter
from collections.abc import Iterator

from engramscope.corrections.changes import Changes, NodeChange
from engramscope.corrections.evidence import Evidence
from engramscope.memory.records import Node
from engramscope.memory.values import Value, as_text, same
from engramscope.memory.wording import quoted
from engramscope.stores.addressing import Addresses
from engramscope.stores.protocol import Reader


def differences(reader: Reader, changes: Changes, expected: Evidence) -> list[str]:
    addresses = Addresses(reader)
    addresses.resolve(changes.keys)
    found = {node.key: node for node in addresses.nodes.values()}
    sentences = [
        text for change in changes.nodes for text in _node_differences(change, found.get(change.key))
    ]

    routes = {link.route for link in changes.links}
    starts = addresses.resolve({start for start, _, _ in routes})
    stored = reader.links(starts, "out", sorted({label for _, label, _ in routes})) if starts else []
    read = Counter(link.identity for link in addresses.links(stored).values() if link.route in routes)
    meant = Counter(link.identity for link in expected.links if link.route in routes)
    for wrong, state in ((meant - read, "is missing"), (read - meant, "should not be there")):
        sentences += [
            f"The {label} link from {start} to {end} with {rest} {state}."
            for start, label, end, rest in wrong
        ]
    return sentences


def _node_differences(change: NodeChange, node: Node | None) -> Iterator[str]:
    if node is None or change.after is None:
        if node or change.after is not None:
            yield f"{change.key} {'is still there' if node else 'is missing'}."
        return
    if node.labels != change.labels_after:
        yield f"{change.key} has the labels {':'.join(sorted(node.labels))}."
    for name in sorted(change.names):
        read, meant = node.properties.get(name), change.after.get(name)
        if not same(read, meant):
            yield f"`{name}` of {change.key} is {_shown(read)}, not {_shown(meant)}."


def _shown(value: Value | None) -> str:
    return "absent" if value is None else quoted(as_text(value))
