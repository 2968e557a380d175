"""Copies a whole store into an empty one, journal included and every type intact."""

from pydantic import BaseModel

from engramscope.corrections.changes import Changes
from engramscope.engines.keys import readdressed
from engramscope.memory.errors import UserError
from engramscope.memory.journal import JOURNAL_FORMAT
from engramscope.memory.progress import Progress, batched
from engramscope.operations.load import watched
from engramscope.stores.protocol import Handle, Reader, Writer

_BATCH = 5000


class CopyReport(BaseModel):
    nodes: int = 0
    links: int = 0
    entries: int = 0
    links_left_out: int = 0
    """Links to nodes that the agent wrote after the copy had passed them."""


def copy_all(reader: Reader, writer: Writer, progress: Progress) -> CopyReport:
    entries, (node_count, link_count) = reader.entries(), reader.count()
    if any(entry.format > JOURNAL_FORMAT for entry in entries):
        raise UserError(
            "The history was written by a newer engramscope, so nothing was copied; upgrade first."
        )
    handles: dict[Handle, Handle] = {}
    for nodes in batched(watched(reader.scan_nodes(), node_count, "Copying records", progress), _BATCH):
        made = writer.create_nodes([(node.labels, node.properties) for node in nodes])
        handles.update(zip((node.handle for node in nodes), made, strict=True))
    report = CopyReport(nodes=len(handles), entries=len(entries))
    for links in batched(watched(reader.scan_links(), link_count, "Copying links", progress), _BATCH):
        whole = [link for link in links if link.start in handles and link.end in handles]
        writer.create_links([(handles[e.start], e.label, handles[e.end], e.properties) for e in whole])
        report.links += len(whole)
        report.links_left_out += len(links) - len(whole)
    for done, entry in enumerate(entries):
        progress("Copying the history", done / len(entries))
        changes = readdressed(Changes.from_body(reader.entry_body(entry.id)), handles)
        writer.append(entry, changes.journal_keys, changes.as_body())
    # Neo4j has no snapshot reads, so a correction made meanwhile could be in the copy by halves.
    if reader.entries() != entries:
        raise UserError("Somebody made a correction during the copy, so nothing was saved; try again.")
    return report
