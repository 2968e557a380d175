"""The server goes away under an open window, and comes back."""

import pytest

from engramscope.ui.connecting import watch
from tests.support.relay import Relay
from tests.support.sketch import Sketch

STORY = Sketch().source("paper", "B").claim("rumour", "paper")


@pytest.fixture
def relay(neo4j, monkeypatch):
    monkeypatch.setattr(watch, "FIRST_RETRY_MILLISECONDS", 50)
    neo4j.fill(STORY.write(neo4j.folder))
    with Relay(neo4j.server.port) as relay:
        yield relay


@pytest.fixture
def quick_heartbeat(monkeypatch):
    monkeypatch.setattr(watch, "HEARTBEAT_MILLISECONDS", 100)


def test_the_view_outlasts_the_server_and_catches_up_by_itself(neo4j, relay, analyst):
    analyst.connect(relay.uri, neo4j.server.user, neo4j.server.password)
    bench, shown = analyst.bench, analyst.shown()
    assert bench.banner.isHidden()

    relay.is_down = True
    analyst.click_node("rumour")
    analyst.wait(bench.banner.isVisible)
    assert "Connection lost" in analyst.read(bench.banner)
    assert f"127.0.0.1:{relay.port} hangs up at once" in analyst.read(bench.banner)
    assert "disconnected" in analyst.read(bench.status)
    assert "writable" not in analyst.read(bench.status)
    assert analyst.shown() == shown
    assert "Source paper" in analyst.read(bench.inspector)
    analyst.press("C")
    analyst.fill(analyst.dialog.form.fields["reason"], "A rumour")
    analyst.wait(lambda: "was lost; check the server" in analyst.read(analyst.dialog))
    analyst.press("Escape")

    neo4j.server.run("CREATE (:Memory:Fact {id: 'late', content: 'Learned meanwhile'})")
    relay.is_down = False
    analyst.wait(bench.banner.isHidden)
    analyst.settle()
    assert analyst.read(bench.toast) == "Reconnected: 1 new and 0 gone."
    assert analyst.shown() == shown | {"late"}
    assert "writable" in analyst.read(bench.status)
    assert "was lost" not in analyst.read(bench.inspector)
    analyst.press("C")
    analyst.confirm("A rumour")
    assert neo4j.stored("rumour")["status"] == "contested"


@pytest.mark.usefixtures("quick_heartbeat")
def test_a_loss_is_noticed_unprompted_and_a_refused_password_is_not_repeated(neo4j, relay, analyst, qtbot):
    def administer(command):
        neo4j.server.driver.execute_query(command, database_="system")

    administer("CREATE OR REPLACE USER auditor SET PASSWORD 'first password' CHANGE NOT REQUIRED")
    analyst.connect(relay.uri, "auditor", "first password")
    banner = analyst.bench.banner
    relay.is_down = True
    analyst.wait(banner.isVisible)

    administer("ALTER USER auditor SET PASSWORD 'second password' CHANGE NOT REQUIRED")
    relay.is_down = False
    analyst.wait(banner.login_button.isVisible)
    assert "rejected the password for the user auditor" in analyst.read(banner)
    logins = relay.heard.count(b"first password")
    analyst.click_node("rumour")
    qtbot.wait(4 * watch.HEARTBEAT_MILLISECONDS)
    assert relay.heard.count(b"first password") == logins

    analyst.click(banner.login_button)
    analyst.type("second password")
    analyst.press("Return")
    assert analyst.bench.banner.isHidden()
    assert analyst.shown() == {"paper", "rumour"}
    administer("DROP USER auditor")
