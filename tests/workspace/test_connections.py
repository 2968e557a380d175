"""Saved connections, the keyring, the order in which a login is looked for, and Aura's file."""

import pytest
from pydantic import SecretStr

from engramscope.cli.main import main
from engramscope.memory.errors import UserError
from engramscope.profile import passwords
from engramscope.profile.folders import config_folder
from engramscope.stores.connection import Connection
from engramscope.workspace.connecting.credentials_file import read_credentials
from engramscope.workspace.connecting.saved import (
    forget_connection,
    save_connection,
    saved_connections,
    with_saved_password,
)
from engramscope.workspace.connecting.targets import resolve
from tests.support.sketch import small_memory

AURA = """# Wait 60 seconds before connecting using these details
NEO4J_URI=neo4j+s://abc123.databases.neo4j.io
NEO4J_USERNAME=abc123
NEO4J_PASSWORD=made-up_pass#word=
NEO4J_DATABASE=abc123
AURA_INSTANCEID=abc123
AURA_INSTANCENAME=Mémoire
"""


def login(uri="neo4j+s://db.example", **changes):
    return Connection(**{"uri": uri, "user": "ada", "password": "hunter2"} | changes)


def password_for(**changes):
    found = with_saved_password(login(password=None, **changes)).password
    return found and found.get_secret_value()


def test_any_secret_is_kept_under_its_account(keyring):
    passwords.keep("some service", SecretStr("key"), "API key")
    assert passwords.fetch("some service").get_secret_value() == "key"
    for _ in range(2):
        passwords.discard("some service")
    assert passwords.fetch("some service") is None


def test_a_keyring_of_plain_files_counts_as_none(keyring):
    keyring.priority = 0.5
    with pytest.raises(UserError, match="no keyring, so the API key is not saved"):
        passwords.keep("some service", SecretStr("key"), "API key")
    assert keyring.passwords == {}


def test_a_password_is_found_only_for_the_same_user_server_and_security(keyring):
    assert save_connection(login()) == ""
    assert "hunter2" not in (config_folder() / "settings.json").read_text("utf-8")
    assert password_for(uri="neo4j+s://DB.example:7687") == "hunter2"
    keyring.threads.clear()
    others = (
        "neo4j://db.example",
        "neo4j+ssc://db.example",
        "neo4j+s://db.example:7688",
        "neo4j+s://example",
    )
    assert [password_for(uri=uri) for uri in others] == [None] * 4
    assert password_for(user="bob") is None
    assert keyring.threads == set()


def test_a_shared_password_goes_with_the_last_connection(keyring):
    save_connection(login(database="one", password=None))
    save_connection(login(database="two"))
    forget_connection(saved_connections()[0])
    assert password_for(database="one") == "hunter2"
    forget_connection(saved_connections()[0])
    assert (saved_connections(), keyring.passwords) == ([], {})


def test_a_locked_keyring_is_reported_and_loses_nothing(keyring):
    save_connection(login())
    keyring.is_locked = True
    assert "unlock it" in save_connection(login(user="bob"))
    assert password_for() is None
    with pytest.raises(UserError, match="did not delete the password"):
        forget_connection(saved_connections()[1])
    assert [(saved.user, saved.has_password) for saved in saved_connections()] == [
        ("bob", False),
        ("ada", True),
    ]


def test_a_saved_database_is_used_only_where_that_is_no_guess(keyring, monkeypatch, tmp_path):
    save_connection(login(database="one", ca_file=tmp_path / "ca.pem"))
    assert resolve("neo4j+s://db.example") == login(
        password=None, database="one", ca_file=tmp_path / "ca.pem"
    )
    save_connection(login(database="two"))
    with pytest.raises(UserError, match=r"\(one and two\); name one in NEO4J_DATABASE"):
        resolve("neo4j+s://db.example")
    monkeypatch.setenv("NEO4J_PASSWORD", "its own")
    script = resolve("neo4j+s://db.example")
    assert (script.user, script.database, script.ca_file) == ("neo4j", None, tmp_path / "ca.pem")


def test_commands_use_the_environment_then_a_saved_connection_then_a_prompt(
    neo4j, keyring, monkeypatch, capsys
):
    small_memory().into(neo4j)
    server, prompts = neo4j.server, []
    uri = server.uri.replace("bolt", "neo4j+s")
    monkeypatch.setattr("getpass.getpass", lambda prompt: prompts.append(prompt) or server.password)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)

    def listing():
        with pytest.raises(SystemExit):
            main(["list", uri])
        out, err = capsys.readouterr()
        assert server.password not in out + err
        return "Claim rival" in out, err, len(prompts)

    def save(password):
        save_connection(login(uri, user=server.user, password=password, ca_file=server.authority.file))

    save("stale")
    assert listing() == (True, "", 0)
    monkeypatch.delenv("NEO4J_USERNAME")
    monkeypatch.delenv("NEO4J_PASSWORD")
    worked, said, asked = listing()
    assert (worked, asked) == (True, 1)
    assert said.startswith("With the saved password:")
    save(server.password)
    assert listing() == (True, "", 1)


@pytest.mark.parametrize(
    "content",
    [
        AURA.encode(),
        AURA.replace("\n", "\r\n").encode("utf-16"),
        AURA.encode("cp1252"),
        AURA.partition("\n")[2].encode("utf-8-sig"),
        AURA.replace("NEO4J_", "export NEO4J_")
        .replace("D=made", 'D = "made')
        .replace("d=\n", 'd="\n')
        .encode(),
        AURA.replace("abc123\n", "abc123  # ours\n").encode(),
    ],
    ids=["as given", "Notepad", "Windows-1252", "BOM", "shell", "comments"],
)
def test_auras_file_however_it_was_saved(tmp_path, content):
    (tmp_path / "aura.txt").write_bytes(content)
    assert read_credentials(tmp_path / "aura.txt") == Connection(
        uri="neo4j+s://abc123.databases.neo4j.io",
        user="abc123",
        password="made-up_pass#word=",
        database="abc123",
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_password_with_an_accent_is_not_taken_for_another_script(tmp_path, encoding):
    (tmp_path / "aura.txt").write_text("NEO4J_URI=neo4j://db.example\nNEO4J_PASSWORD=año2024\n", encoding)
    assert read_credentials(tmp_path / "aura.txt").password == SecretStr("año2024")


def test_a_file_without_an_address_is_refused_unquoted(tmp_path):
    (tmp_path / "aura.txt").write_text(AURA.replace("NEO4J_URI", "URI"), "utf-8")
    with pytest.raises(UserError, match="has no NEO4J_URI line") as failure:
        read_credentials(tmp_path / "aura.txt")
    assert "made-up" not in str(failure.value)
