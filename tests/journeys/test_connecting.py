"""The connect dialog, against the real server."""

import logging
import threading
import time

import pytest
from PySide6.QtTest import QTest

from engramscope.profile.folders import config_folder
from engramscope.stores.neo4j import probing
from engramscope.workspace.connecting.saved import saved_connections
from tests.support.listeners import silent_port, web_port
from tests.support.sketch import Sketch

STORY = Sketch().source("paper", "B").claim("rumour", "paper")


@pytest.fixture
def server(neo4j):
    neo4j.fill(STORY.write(neo4j.folder))
    return neo4j.server


def enter(analyst, **texts):
    if not analyst.dialog:
        analyst.press("Ctrl+Shift+O")
    for name, text in texts.items():
        analyst.fill(getattr(analyst.dialog.form, name), text)
    return analyst.dialog


def outcome_of_testing(analyst, **texts):
    dialog = enter(analyst, **texts)
    analyst.click(dialog.test_button)
    return dialog.problem.text()


def test_a_saved_connection_opens_without_asking_until_it_is_forgotten(server, keyring, analyst, caplog):
    caplog.set_level(logging.DEBUG)
    analyst.connect(server.uri, server.user, server.password, read_only=True)
    assert list(keyring.passwords.values()) == [server.password]
    analyst.restart()

    dialog = enter(analyst)
    assert analyst.lines(dialog.saved.lines) == [f"127.0.0.1:{server.port} | bolt · read-only · neo4j"]
    assert dialog.form.password.text() == ""
    assert dialog.form.password.placeholderText() == "Saved in the keyring"
    analyst.press("Return")
    assert analyst.shown() == {"paper", "rumour"}
    assert "read-only" in analyst.read(analyst.bench.status)

    dialog = enter(analyst)
    analyst.click(dialog.saved.forget_button)
    assert analyst.lines(dialog.saved.lines) == []
    assert keyring.passwords == {}
    assert threading.main_thread() not in keyring.threads
    assert "LOGON" in caplog.text
    assert server.password not in caplog.text
    written = [path for path in config_folder().parent.rglob("*") if path.is_file()]
    assert config_folder() / "settings.json" in written
    assert [path for path in written if server.password.encode() in path.read_bytes()] == []


def test_without_a_keyring_the_password_is_asked_for_each_time(server, analyst):
    assert "has no keyring" in analyst.read(enter(analyst))
    analyst.connect(server.uri, server.user, server.password)
    analyst.press("Ctrl+W")
    analyst.click_line(analyst.window.start.recent, server.uri)
    dialog = analyst.dialog
    assert dialog.form.address.text() == server.uri
    assert dialog.form.password.hasFocus()
    assert dialog.problem.isHidden()
    analyst.type(server.password)
    analyst.press("Return")
    assert analyst.shown() == {"paper", "rumour"}


def test_testing_says_what_is_there_and_neither_opens_nor_saves(server, keyring, analyst):
    said = outcome_of_testing(analyst, address=server.uri, password="not the password")
    assert said == f"127.0.0.1:{server.port} rejected the password for the user neo4j; check both."
    form = analyst.dialog.form
    assert form.password.selectedText()
    assert "holds a memory of 2 nodes" in outcome_of_testing(analyst, password=server.password)
    said = outcome_of_testing(analyst, database="nowhere")
    assert "no database called nowhere; choose neo4j" in said

    analyst.click(form.list_button)
    assert [action.text() for action in form.databases.actions()] == ["neo4j"]
    analyst.press("Down", "Return")
    assert form.database.text() == "neo4j"
    assert (analyst.bench, saved_connections(), keyring.passwords) == (None, [], {})


def test_a_private_authority_is_trusted_once_its_file_is_given(server, keyring, analyst):
    address = f"neo4j+s://127.0.0.1:{server.port}"
    said = outcome_of_testing(analyst, address=address, password=server.password)
    assert "is not trusted by this computer" in said
    assert analyst.dialog.form.security.text() == "Encrypted, and the certificate is checked"
    enter(analyst, ca_file=str(server.authority.file))
    analyst.press("Return", "Ctrl+W")
    analyst.click_line(analyst.window.start.recent, address)
    assert analyst.shown() == {"paper", "rumour"}


def test_auras_file_fills_in_the_form(server, analyst, tmp_path):
    credentials = tmp_path / "Neo4j-abc123-Created-2026-01-01.txt"
    dialog = enter(analyst, password="for another server")
    credentials.write_text("Buy milk.\n")
    dialog.use_credentials_file(credentials)
    analyst.settle()
    assert "has no NEO4J_URI line" in dialog.problem.text()

    credentials.write_text(
        f"# Wait 60 seconds\nNEO4J_URI=neo4j+ssc://127.0.0.1:{server.port}\nNEO4J_USERNAME={server.user}\n"
        f"NEO4J_PASSWORD={server.password}\nNEO4J_DATABASE=neo4j\nAURA_INSTANCEID=abc123\n",
        "utf-8",
    )
    dialog.use_credentials_file(credentials)
    analyst.settle()
    assert server.password not in analyst.read(dialog) + dialog.form.password.displayText()
    analyst.press("Return")
    assert f"Neo4j: 127.0.0.1:{server.port}/neo4j" in analyst.read(analyst.bench.status)


def test_a_web_address_is_answered_with_the_bolt_one_which_is_not_tried_unasked(analyst):
    with web_port() as port:
        form = enter(analyst, address=f"http://127.0.0.1:{port}/browser/").form
        assert form.suggestion_button.text() == "Use bolt://127.0.0.1:7687"
        said = outcome_of_testing(analyst, address=f"bolt+s://127.0.0.1:{port}")
    assert "answers as a web server" in said
    analyst.click(form.suggestion_button)
    assert form.address.text() == "bolt+s://127.0.0.1:7687"
    assert analyst.dialog.problem.isHidden()


@pytest.mark.parametrize("command", ["Connect to Neo4j", "Copy to an empty Neo4j"])
def test_waiting_for_a_silent_server_stops_at_once(in_demo, command, monkeypatch):
    # Short, since the abandoned thread must end before the test does.
    monkeypatch.setattr(probing, "CONNECT_SECONDS", 1)
    analyst, bench = in_demo, in_demo.bench
    analyst.command(command)
    with silent_port() as port:
        dialog = enter(analyst, address=f"bolt://127.0.0.1:{port}")
        started = time.monotonic()
        dialog.connect_button.click()
        QTest.qWait(50)
        assert (dialog.cancel_button.text(), dialog.form.isEnabled()) == ("Stop", False)
        analyst.click(dialog.cancel_button)
        assert time.monotonic() - started < probing.CONNECT_SECONDS
    assert (dialog.cancel_button.text(), dialog.form.isEnabled()) == ("Cancel", True)
    assert dialog.problem.isHidden()
    assert analyst.bench is bench


def test_a_case_file_is_copied_with_its_history_but_only_into_an_empty_database(neo4j, case_file, analyst):
    server = neo4j.server
    case_file.fill(STORY.write(case_file.folder))
    analyst.open(case_file)
    analyst.click_node("rumour")
    analyst.press("C")
    analyst.confirm("A rumour")
    server.run("CREATE (:Person {name: 'Ada'})")
    analyst.command("Copy to an empty Neo4j")
    analyst.connect(server.uri, server.user, server.password)
    assert "is not empty, so nothing was copied" in analyst.dialog.problem.text()
    assert len(server.run("MATCH (n) RETURN n")) == 1

    server.clear()
    analyst.click(analyst.dialog.connect_button)
    assert analyst.dialog is None
    assert f"1 history entry. The copy is in {server.uri}." in analyst.read(analyst.bench.toast)
    assert neo4j.dump() == case_file.dump()
    assert neo4j.journal_actions() == case_file.journal_actions()
    assert "case.engram" in analyst.window.windowTitle()
