import pytest

from tests.wiki.memories import depot


@pytest.fixture
def memory():
    return depot()


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def exported(memory, vault):
    """A vault that holds the whole memory."""
    memory.export(vault)
    return vault


@pytest.fixture(params=["case_file", "neo4j"])
def store(request):
    """What `memory` is in other folders: an empty one, once on each store."""
    return request.getfixturevalue(request.param)
