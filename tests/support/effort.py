"""What `make test` leaves to `make test-long`, which sets TEST_LONG."""

import os

IS_LONG = bool(os.environ.get("TEST_LONG"))

ON_BOTH_STORES = (
    "tests/stores/",
    "tests/engines/test_contract.py",
    "tests/engines/test_integrity.py",
    "tests/operations/test_commit.py",
    "tests/operations/test_faults.py",
    "tests/operations/test_import_step.py::test_it_is_journalled_undone_and_redone",
    "tests/operations/test_undo.py::test_undo_walks_back_and_redo_forward",
    "tests/workspace/test_erasing.py::test_a_secret_and_a_person_leave_no_trace[neo4j-EngraMCP]",
    "tests/large/",
    "tests/journeys/test_main_job.py",
)
"""The tests whose point is the store. Of the others, a short run takes only the variant on a case file."""


def examples(short, long):
    """How many random examples a test tries. TEST_EXAMPLES overrides both numbers."""
    return int(os.environ.get("TEST_EXAMPLES", long if IS_LONG else short))


def is_left_to_the_long_run(item):
    chosen = item.callspec.params if hasattr(item, "callspec") else {}
    if "neo4j" not in (chosen.get("memory"), chosen.get("store")):
        return False
    # Neo4j plans each new shape of query, and a random run makes many.
    return item.get_closest_marker("slow") is not None or not item.nodeid.startswith(ON_BOTH_STORES)
