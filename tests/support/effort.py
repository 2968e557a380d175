"""What `make test` leaves to `make test-long`, which sets TEST_LONG."""

import os

IS_LONG = bool(os.environ.get("TEST_LONG"))

ON_THE_SERVER = (
    "tests/stores/",
    "tests/engines/test_contract.py",
    "tests/engines/test_integrity.py",
    "tests/operations/test_commit.py",
    "tests/operations/test_faults.py",
    "tests/workspace/test_erasing.py",
    "tests/workspace/test_snapshots.py",
    "tests/journeys/test_main_job.py",
)
"""The contracts, the faults and the main job. A short run takes no other test that needs Neo4j."""
_COSTLY_ON_THE_SERVER = ("slow", "clears_plans", "restarts_server")
"""Planning queries is most of the server's work, and tests with these marks have it plan many more."""


def examples(short, long):
    """How many random examples a test tries. TEST_EXAMPLES overrides both numbers."""
    return int(os.environ.get("TEST_EXAMPLES", long if IS_LONG else short))


def needs_server(item):
    if item.get_closest_marker("server"):
        return True
    chosen = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return "neo4j_server" in item.fixturenames or any(each == "neo4j" for each in chosen if type(each) is str)


def is_left_to_the_long_run(item):
    is_costly = any(map(item.get_closest_marker, _COSTLY_ON_THE_SERVER))
    return needs_server(item) and (is_costly or not item.nodeid.startswith(ON_THE_SERVER))
