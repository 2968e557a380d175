import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from engramscope.stores.neo4j.transaction import JOURNAL_CONSTRAINT
from tests.support.effort import IS_LONG, examples, is_left_to_the_long_run, needs_server
from tests.support.memories import CaseFileMemory, Neo4jMemory
from tests.support.memory_keyring import MemoryKeyring
from tests.support.neo4j_server import SHORT_LIVED, Neo4jServer

pytest_plugins = [
    "tests.support.loopback",
    "tests.support.fake_cognee",
    "tests.support.model_server",
    "tests.support.window_fixtures",
]

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Subprocesses inherit this, so none of them reaches the real keyring.
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
settings.register_profile(
    "seeded",
    max_examples=examples(25, 100),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in filter(is_left_to_the_long_run, items):
        item.add_marker(pytest.mark.long)
    for item in items:
        if needs_server(item):
            # These stay on one worker, so that one server will do.
            item.add_marker(pytest.mark.xdist_group("neo4j"))
            item.add_marker(pytest.mark.server)
        else:
            # A file stays on one worker, so that its kernels are compiled and its SDKs imported only once.
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    # Planning queries is most of the server's work, so the other tests get to use the plans first.
    for late in ("clears_plans", "restarts_server"):
        items.sort(key=lambda item: item.get_closest_marker(late) is not None)


def pytest_collection_finish():
    # Modules and tests live to the end, so the garbage collector need not go through them again and again.
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Keeps every test away from the settings and the servers of whoever runs it."""
    monkeypatch.setenv("ENGRAMSCOPE_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("ENGRAMSCOPE_AUTHOR", "tester")
    monkeypatch.delenv("COGNEE_API_KEY", raising=False)
    for name in ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE", "ENGRAMSCOPE_CA_FILE"):
        monkeypatch.delenv(name, raising=False)
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "ANTHROPIC_"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def keyring(monkeypatch):
    """An empty keyring in memory. Without this fixture there is none."""
    backend = MemoryKeyring()
    monkeypatch.setattr("keyring.core._keyring_backend", backend)
    return backend


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    # Each test empties the database, which would otherwise have every query planned again and again.
    options = {"dbms.cypher.min_replan_interval": "1h"}
    if not IS_LONG:
        # Otherwise a query is planned again for each size of its lists and texts.
        options["internal.cypher.use_parameter_size"] = "false"
    server = Neo4jServer(tmp_path_factory.mktemp("neo4j"), options, java_options=SHORT_LIVED).start()
    # The first correction would add this constraint, and Neo4j would then forget every plan made so far.
    server.run(JOURNAL_CONSTRAINT)
    yield server
    server.kill()


@pytest.fixture
def case_file(tmp_path):
    memory = CaseFileMemory(tmp_path)
    yield memory
    memory.close()


@pytest.fixture
def neo4j(neo4j_server, tmp_path, monkeypatch, own_home):
    monkeypatch.setenv("NEO4J_USERNAME", neo4j_server.user)
    monkeypatch.setenv("NEO4J_PASSWORD", neo4j_server.password)
    memory = Neo4jMemory(tmp_path, neo4j_server)
    yield memory
    memory.close()


@pytest.fixture(params=["case_file", "neo4j"])
def memory(request):
    """An empty memory, once on each store."""
    return request.getfixturevalue(request.param)
