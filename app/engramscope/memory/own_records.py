"""Our own records: what an engine has no place for, such as an origin's grade or a dismissed finding.

A record is a node with our label and no links, so engines never meet it. Stores, steps, the journal and
snapshots treat it as any other node. A `Graph` keeps records aside, in `graph.records`.
"""

RECORD_LABEL = "EngramscopeRecord"
RECORD_KEY_PREFIX = "engramscope:"
LIST_KIND_PREFIX = "list:"
"""The dismissal of an item on a review list has this prefix and the list's id as its `kind`."""
ORIGIN_GRADE, DISMISSAL = "origin", "dismissal"
"""These are kinds of record. A record has its kind in `record`, and words for people in `name`."""
WORDS = "words"
"""This kind holds a forgotten statement's words. It is read as part of that node, never by itself."""
ERASED = "erased"
"""This kind holds the salted digests of what one erasure took out."""


def record_key(kind: str, name: str) -> str:
    return f"{RECORD_KEY_PREFIX}{kind}:{name}"
