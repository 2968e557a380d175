"""Every way to a server, and each obstacle named for what it is."""

import time

import pytest
from neo4j.exceptions import Neo4jError

from engramscope.memory.errors import UserError
from engramscope.stores.connection import SCHEMES, Connection, NoPassword, WrongPassword
from engramscope.stores.neo4j import failures, probing
from engramscope.stores.protocol import Busy, ReadOnly
from engramscope.workspace.connecting.targets import check_connection, list_databases
from engramscope.workspace.contents import load_memory
from engramscope.workspace.workspace import Workspace
from tests.support.certificates import Authority
from tests.support.correcting import do, is_one_sentence
from tests.support.listeners import closed_port, silent_port, web_port
from tests.support.relay import Relay
from tests.support.sketch import small_memory

with_and_without_routing = pytest.mark.parametrize("protocol", ["bolt", "neo4j"])


def to(server, scheme="bolt", port=None, **changes):
    values = {"uri": f"{scheme}://127.0.0.1:{port or server.port}", "password": server.password}
    return Connection(**values | {"user": server.user} | changes)


def refusal(target):
    started = time.monotonic()
    with pytest.raises(UserError) as failure, Workspace.open(target) as workspace:
        load_memory(workspace)
    assert time.monotonic() - started < 15
    assert is_one_sentence(str(failure.value))
    return failure.value


@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_scheme_writes_and_only_the_plain_ones_can_be_overheard(neo4j, scheme):
    small_memory().into(neo4j)
    ca_file = neo4j.server.authority.file if scheme.endswith("+s") else None
    with (
        Relay(neo4j.server.port) as relay,
        Workspace.open(to(neo4j.server, scheme, relay.port, ca_file=ca_file)) as workspace,
    ):
        do(workspace, "contest", "a")
    assert neo4j.stored("a")["status"] == "contested"
    assert (neo4j.server.password.encode() in relay.heard) == ("+" not in scheme)


@with_and_without_routing
def test_nothing_listening(protocol):
    with closed_port() as port:
        assert f"Nothing is listening at 127.0.0.1:{port}" in str(refusal(f"{protocol}://127.0.0.1:{port}"))


def test_a_port_that_says_nothing(monkeypatch):
    monkeypatch.setattr(probing, "CONNECT_SECONDS", 0.1)
    monkeypatch.setattr(probing, "SECOND_LOOK_SECONDS", 0.1)
    with silent_port() as port:
        assert "takes the connection but says nothing" in str(refusal(f"neo4j://127.0.0.1:{port}"))


@pytest.mark.parametrize("scheme", ["bolt", "neo4j", "neo4j+s"])
def test_the_http_port(scheme):
    with web_port() as port:
        failure = refusal(f"{scheme}://127.0.0.1:{port}")
    assert "answers as a web server" in str(failure)
    assert failure.suggestion == f"{scheme}://127.0.0.1:7687"


@with_and_without_routing
def test_a_wrong_or_missing_password(neo4j_server, protocol):
    failure = refusal(to(neo4j_server, protocol, password="not-the-one"))
    assert type(failure) is WrongPassword
    assert "rejected the password for the user neo4j" in str(failure)
    assert "not-the-one" not in str(failure)
    assert isinstance(refusal(to(neo4j_server, protocol, password=None)), NoPassword)


@with_and_without_routing
def test_tls_that_the_server_lacks_is_never_dropped(neo4j_server, protocol):
    with Relay(neo4j_server.port) as relay:
        relay.refuses_tls = True
        failure = refusal(to(neo4j_server, f"{protocol}+s", relay.port))
    assert "does not offer TLS" in str(failure)
    assert not hasattr(failure, "suggestion")
    assert neo4j_server.password.encode() not in relay.heard


@with_and_without_routing
def test_tls_that_the_server_insists_on(neo4j_server, protocol):
    with Relay(neo4j_server.port, neo4j_server.authority.issue("proxy")) as relay:
        failure = refusal(to(neo4j_server, protocol, relay.port))
    assert "accepts only TLS" in str(failure)
    assert failure.suggestion == f"{protocol}+s://127.0.0.1:{relay.port}"
    assert neo4j_server.password.encode() not in relay.heard


@with_and_without_routing
def test_certificates_that_are_not_to_be_trusted(neo4j_server, protocol, tmp_path):
    scheme, ours = f"{protocol}+s", neo4j_server.authority
    assert "is not trusted by this computer" in str(refusal(to(neo4j_server, scheme)))
    stranger = to(neo4j_server, scheme, ca_file=Authority(tmp_path).file)
    assert "is not trusted by ca.pem" in str(refusal(stranger))
    flawed = {
        "is not for 127.0.0.1": ours.issue("misnamed", host="127.0.0.2"),
        "has expired": ours.issue("old", days_left=-1),
    }
    for flaw, certificate in flawed.items():
        with Relay(neo4j_server.port, certificate) as relay:
            assert flaw in str(refusal(to(neo4j_server, scheme, relay.port, ca_file=ours.file)))
        assert relay.heard == b""


def test_a_ca_file_that_is_of_no_use(neo4j_server, tmp_path):
    file = tmp_path / "ca.pem"
    assert "cannot be read" in str(refusal(to(neo4j_server, "bolt+s", ca_file=file)))
    file.write_text("Buy milk")
    assert "holds no certificate" in str(refusal(to(neo4j_server, "bolt+s", ca_file=file)))
    for scheme in ("bolt", "bolt+ssc"):
        ignored = refusal(to(neo4j_server, scheme, ca_file=neo4j_server.authority.file))
        assert ignored.suggestion.startswith("bolt+s://")


@with_and_without_routing
def test_no_such_database(neo4j_server, protocol):
    failure = refusal(to(neo4j_server, protocol, database="elsewhere"))
    assert "has no database called elsewhere; choose neo4j." in str(failure)
    assert "Neo4j's own records" in str(refusal(to(neo4j_server, protocol, database="system")))
    assert list_databases(to(neo4j_server, protocol, database="elsewhere")) == ["neo4j"]


def test_routing_to_an_address_that_cannot_be_reached(neo4j_server):
    with Relay(neo4j_server.port) as relay, closed_port() as relay.advertised_port:
        failure = refusal(to(neo4j_server, "neo4j", relay.port))
    assert f"Nothing is listening at 127.0.0.1:{relay.advertised_port}" in str(failure)
    assert failure.suggestion == relay.uri


@with_and_without_routing
def test_a_read_only_database_opens_and_says_why_it_cannot_be_written(neo4j, protocol):
    small_memory().into(neo4j)
    connection = to(neo4j.server, protocol)
    with Workspace.open(connection) as earlier, neo4j.server.read_only(), Workspace.open(connection) as later:
        assert "a" in load_memory(later).graph.rows
        assert "is read-only" in check_connection(connection).text
        for workspace in (earlier, later):
            with pytest.raises(ReadOnly, match="ask its administrator to make it writable"):
                do(workspace, "contest", "a")
    assert neo4j.journal_actions() == []


def test_only_a_failure_that_may_pass_is_tried_again():
    def explained(code, message=""):
        error = Neo4jError._hydrate_neo4j(code=code, message=message)
        return failures.explain(error, Connection(uri="bolt://127.0.0.1"), is_write=True)

    full = explained(
        "Neo.TransientError.General.MemoryPoolOutOfMemoryError",
        "The allocation of an extra 2.0 MiB would use more than the limit 716.8 MiB. "
        "Currently using 715.0 MiB. dbms.memory.transaction.total.max threshold reached",
    )
    assert not isinstance(full, Busy)
    assert "try again" not in str(full)
    assert str(full).endswith("raise dbms.memory.transaction.total.max.")
    assert isinstance(explained("Neo.ClientError.General.ForbiddenOnReadOnlyDatabase"), Busy)
    assert isinstance(explained("Neo.ClientError.General.WriteOnReadOnlyAccessDatabase"), ReadOnly)


def test_a_user_who_may_not_write():
    # Roles are an Enterprise feature, so the test server cannot send this.
    error = Neo4jError._hydrate_neo4j(
        code="Neo.ClientError.Security.Forbidden", message="Set property is not allowed. See the manual."
    )
    said = str(failures.explain(error, Connection(uri="bolt://127.0.0.1", user="ada")))
    assert said.startswith("The user ada has no permission")
    assert said.endswith("(Set property is not allowed).")


@pytest.mark.parametrize(
    ("nodes", "held"),
    [
        ("(:Person), (:Person), (:Movie)", "3 nodes, mostly labelled Person and Movie, but"),
        ("(:__Node__:Entity {id: 'a'})", "a graph of Cognee"),
        ("()", "1 node, without labels"),
    ],
)
def test_another_kind_of_graph_is_described(neo4j, nodes, held):
    neo4j.server.run(f"CREATE {nodes}")
    assert held in str(refusal(to(neo4j.server, "neo4j")))
    finding = check_connection(to(neo4j.server))
    assert held in finding.text
    assert not finding.is_memory


@pytest.mark.parametrize(
    ("address", "remedy"),
    [
        ("http://db.example:7474/browser/", "try bolt://db.example:7687."),
        ("https://db.example:7473", "try bolt+s://db.example:7687."),
        ("db.example", "try bolt://db.example:7687."),
        ("db.example:7688", "try bolt://db.example:7688."),
        ("[::1]:7474", "try bolt://[::1]:7687."),
        ("abc123.databases.neo4j.io", "try neo4j+s://abc123.databases.neo4j.io:7687."),
        (
            "https://web.example/?connectURL=neo4j%2Bs://me:secret@db.example",
            "try neo4j+s://db.example:7687.",
        ),
        ("neo4j+s://db.example/films", "the database is given separately; try neo4j+s://db.example:7687."),
        ("bolt://", "names no host"),
        ("bolt://db.example:port", "not a valid address"),
        ("bolt://me:secret@db.example", "must not hold a user or password"),
    ],
)
def test_an_address_that_cannot_be_right(address, remedy):
    with pytest.raises(UserError) as failure:
        _ = Connection(uri=address).origin
    assert remedy in str(failure.value)
    assert "secret" not in str(failure.value)
