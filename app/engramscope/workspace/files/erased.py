"""Keeps what was erased from a memory out of what is imported into it later."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from engramscope.engines.protocol import FIXED_PROPERTIES
from engramscope.importers.reading import Reading
from engramscope.memory.erased import LEAST_WORDS, Digests
from engramscope.memory.own_records import ERASED
from engramscope.memory.quotations import words_of
from engramscope.memory.records import Link, Node
from engramscope.memory.values import as_text
from engramscope.memory.wording import counted
from engramscope.operations.add import GENERATED_ID_LENGTH


def unerased(records: Iterable[Node | Link], erased: Digests, reading: Reading) -> Iterator[Node | Link]:
    """Leaves out the erased nodes with their links, and takes the erased words out of the others."""
    left_out: set[str] = set()
    for record in records:
        if record.properties.get("record") == ERASED:
            yield record
        elif isinstance(record, Node) and _was_erased(record, erased):
            left_out.add(record.key)
        elif isinstance(record, Node) or left_out.isdisjoint((record.start, record.end)):
            tenant = as_text(record.properties.get("group_id"))
            properties = {
                name: value if name in FIXED_PROPERTIES else _scrubbed(value, erased, tenant)
                for name, value in record.properties.items()
            }
            yield replace(record, properties=properties)
    for sentences in (reading.skipped, reading.warnings):
        sentences[:] = map(erased.scrub, sentences)
    if left_out:
        some = counted(len(left_out), "record")
        reading.skipped.append(f"Left out {some} of {reading.name} with what was erased from this memory.")


def _was_erased(node: Node, erased: Digests) -> bool:
    key, has_the_words = as_text(node.properties.get("id")), erased.are_in(node.text, node.tenant)
    if (has_the_words and node.family.is_statement) or (erased.touched(key) and erased.are_in(key)):
        return True
    # A short id, such as a row's number, may now be another claim's. Only a long text has digests to tell.
    is_another = len(key) < GENERATED_ID_LENGTH and len(words_of(node.text)) >= LEAST_WORDS
    return erased.is_gone(key, node.tenant) and (has_the_words or not is_another)


def _scrubbed(value: Any, erased: Digests, tenant: str) -> Any:
    if isinstance(value, list):
        return [_scrubbed(item, erased, tenant) for item in value]
    return erased.scrub(value, tenant) if isinstance(value, str) else value
