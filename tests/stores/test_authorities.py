"""Whose certificates are trusted. Each system has its own verifier, so these tests need no Neo4j."""

import pytest

from engramscope.memory.errors import UserError
from engramscope.stores.connection import Connection
from engramscope.workspace.connecting.targets import check_connection
from tests.support.certificates import Authority
from tests.support.listeners import web_port
from tests.support.relay import Relay

TRUSTED = "answers as a web server"
"""Only a client that has accepted the certificate finds that out."""


@pytest.fixture
def known(tmp_path, monkeypatch):
    """An authority that this computer trusts."""
    authority = Authority(tmp_path / "known")
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    return authority


def outcome(certificate, scheme="bolt+s", host="127.0.0.1", **options):
    with web_port() as port, Relay(port, certificate) as relay, pytest.raises(UserError) as failure:
        check_connection(Connection(uri=f"{scheme}://{host}:{relay.port}", **options))
    assert bool(relay.heard) == (TRUSTED in str(failure.value))
    return str(failure.value)


def test_only_the_authorities_of_this_computer_are_trusted(known, tmp_path):
    assert TRUSTED in outcome(known.issue("server"))
    assert "is not trusted by this computer" in outcome(Authority(tmp_path).issue("stranger"))


def test_the_systems_verifier_refuses_a_stranger(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none.pem"))
    stranger = Authority(tmp_path)
    chain, key = stranger.issue("server", host="localhost")
    # The root is sent along, because Wine lets a chain pass that ends nowhere.
    chain.write_bytes(chain.read_bytes() + stranger.file.read_bytes())
    assert "is not trusted by this computer" in outcome((chain, key), host="localhost")


def test_a_flawed_certificate_of_a_trusted_authority_is_refused(known):
    assert "is not for 127.0.0.1" in outcome(known.issue("misnamed", host="127.0.0.2"))
    assert "have it renewed" in outcome(known.issue("old", days_left=-1))


def test_a_ca_file_takes_the_place_of_the_computers_authorities(known, tmp_path):
    own = Authority(tmp_path)
    assert TRUSTED in outcome(own.issue("server"), ca_file=own.file)
    assert "is not trusted by ca.pem" in outcome(known.issue("server"), ca_file=own.file)


def test_ssc_accepts_any_certificate(tmp_path):
    assert TRUSTED in outcome(Authority(tmp_path).issue("any", days_left=-1, host="127.0.0.2"), "bolt+ssc")
