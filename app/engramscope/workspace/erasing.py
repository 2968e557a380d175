"""Erases for good: from the store, from the files that we keep beside it, and from later imports."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from engramscope.atomic_files import write_whole
from engramscope.engines.protocol import FIXED_PROPERTIES, MemoryStore
from engramscope.importers.reading import Reading
from engramscope.memory.erased import LEAST_WORDS, Digests
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.own_records import ERASED
from engramscope.memory.progress import Progress, silent
from engramscope.memory.quotations import words_of
from engramscope.memory.records import Link, Node
from engramscope.memory.values import as_text
from engramscope.memory.wording import counted
from engramscope.operations.add import GENERATED_ID_LENGTH
from engramscope.operations.erase import ErasurePreview, ErasureReceipt, commit_erasure, in_words
from engramscope.profile.bug_log import delete_logs
from engramscope.profile.folders import data_folder
from engramscope.profile.layouts import reword_layout
from engramscope.profile.scans import delete_scans
from engramscope.profile.settings import MemorySettings, View, editing_settings, load_settings
from engramscope.workspace.meaning import EMBEDDER
from engramscope.workspace.model_scan.answers import erase_from_answers
from engramscope.workspace.write_back.ledger import erase_from_ledgers

_BEYOND_REACH = (
    "Backups, snapshots, dumps and reports made earlier",
    "The file that the memory was imported from, if any, until it is written back to",
    "A vault or a Cognee dataset, until the next export or sync",
)


def erase(
    store: MemoryStore, preview: ErasurePreview, author: str, reason: str, progress: Progress = silent
) -> ErasureReceipt:
    receipt = commit_erasure(store, preview, author, reason, progress)
    try:
        finish_erasures(store)
    except UserError as error:
        raise UserError(
            f"It is erased from the records, but open the memory again to finish: {error}"
        ) from None
    return receipt


def finish_erasures(store: MemoryStore, held: Graph | None = None) -> None:
    """Cleans our files after each erasure that this computer has not yet cleaned them for.

    It needs only the digests, so it also finishes a run that was killed, and follows a colleague's erasure.
    `held` is the graph of a window that has just saved its views, and may have missed an erasure.
    """
    with store.native.reading() as reader:
        records = reader.own_records(ERASED)
    keys = sorted(as_text(record.properties.get("id")) for record in records)
    if not keys:
        return
    # A snapshot has the same records, and files of its own.
    name = hashlib.sha256(ascii([store.location.address, keys]).encode()).hexdigest()[:16]
    cleaned, compacted = (data_folder() / f"erased-{name}.{stage}" for stage in ("cleaned", "compacted"))
    if not cleaned.exists() or (held is not None and not held.records.keys() >= set(keys)):
        _clean_files(store, Digests(records))
        write_whole(cleaned, b"")
    if not (compacted.exists() or store.read_only):
        store.native.compact()
        write_whole(compacted, b"")


def without_erased(kept: MemorySettings, erased: Digests) -> MemorySettings:
    """Takes the erased words out of the views' names, searches and keys."""
    if not erased:
        return kept
    if kept.not_in_file:
        untouched = frozenset(key for key in kept.not_in_file if not erased.touched(key))
        kept = kept.model_copy(update={"not_in_file": untouched})
    views = kept.model_dump(mode="json", include={"last_view", "saved_views"})
    try:
        return MemorySettings(**{**kept.model_dump(), **_scrubbed(views, erased)})
    except ValidationError:  # One of a filter's own terms was erased.
        return kept.model_copy(update={"last_view": View(), "saved_views": {}})


def _clean_files(store: MemoryStore, erased: Digests) -> None:
    addresses = _addresses(store)
    delete_scans([*addresses, *(f"{address} {EMBEDDER}" for address in addresses)], erased.are_in)
    for address in addresses:
        reword_layout(address, erased.scrub)
        erase_from_answers(address, erased)
    with editing_settings() as settings:
        for address in addresses & settings.memories.keys():
            settings.memories[address] = without_erased(settings.memories[address], erased)
    delete_logs()
    erase_from_ledgers(store.location.address, erased)
    if path := store.location.path:
        report = path.with_suffix(".import.json")
        with suppress(FileNotFoundError, ValueError):
            write_whole(report, json.dumps(_scrubbed(json.loads(report.read_bytes()), erased)).encode())


def _addresses(store: MemoryStore) -> set[str]:
    """Returns the address of the whole memory and of each tenant, even one that the engine has cleared."""
    whole = store.location.address
    remembered = (address for address in load_settings().memories if address.startswith(f"{whole}#"))
    return {whole, *remembered, *(f"{whole}#{tenant}" for tenant in store.tenants())}


def _scrubbed(found: Any, erased: Digests, tenant: str = "") -> Any:
    if isinstance(found, dict):
        return {erased.scrub(name, tenant): _scrubbed(value, erased, tenant) for name, value in found.items()}
    if isinstance(found, list):
        return [_scrubbed(item, erased, tenant) for item in found]
    return erased.scrub(found, tenant) if isinstance(found, str) else found


def beyond_reach(store: MemoryStore) -> list[str]:
    """Lists the places where the erased words may still be."""
    if not store.location.is_server:
        return list(_BEYOND_REACH)
    logs = "Neo4j's transaction logs, and space in its files that it has not yet reused"
    cached = [] if store.engine.is_projected else ["EngraMCP's Redis, for up to an hour"]
    return [*_BEYOND_REACH, logs, *cached]


def receipt_lines(store: MemoryStore, receipt: ErasureReceipt) -> dict[str, str]:
    entry = receipt.entry
    return {
        "Memory": store.name,
        "Journal entry": f"#{entry.sequence}, {entry.id}",
        "Who": entry.author,
        "When": f"{entry.at[:19].replace('T', ' ')} UTC",
        "Why": entry.reason or "No reason was given.",
        "Erased": in_words(receipt.erased),
        "A second search found": in_words(receipt.left) or "nothing",
        "Beyond reach": ". ".join(beyond_reach(store)) + ".",
    }


def write_receipt(store: MemoryStore, receipt: ErasureReceipt) -> Path:
    """Writes the receipt as an HTML page, which loads nothing and holds none of the erased text."""
    rows = "\n".join(
        f"<tr><th>{escape(name)}<td>{escape(text)}" for name, text in receipt_lines(store, receipt).items()
    )
    page = (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<title>Receipt for an erasure</title>\n'
        "<style>body{font:16px/1.5 system-ui,sans-serif;max-width:44em;margin:3em auto}"
        "th,td{padding:.4em 1.5em .4em 0;text-align:left;vertical-align:top}</style>\n"
        f"<h1>Receipt for an erasure</h1>\n<table>\n{rows}\n</table>\n"
    )
    path = data_folder() / f"receipt-{receipt.entry.id}.html"
    write_whole(path, page.encode(errors="replace"))
    return path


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
