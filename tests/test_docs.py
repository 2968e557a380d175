"""The manual's links lead somewhere, its commands and its Python run, and it names what the code holds."""

import io
import json
import os
import re
import shlex
import shutil
import sys
import tomllib
from functools import cache
from inspect import get_annotations
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from engramscope import api, wiki
from engramscope.cli.main import app, main
from engramscope.corrections.actions import ACTIONS
from engramscope.review.registry import all_checks
from tests.support.memories import DEMO
from tests.support.report import EXTRACTION, REPORT

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "app/engramscope"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEO4J_ADDRESS = re.compile(r"(?:bolt|neo4j)://localhost:\d+")
EMPTY_NEO4J, COGNEE = "bolt://localhost:7688", "http://localhost:8000"
WRITE_UP = {
    "topics": ["Alarms"],
    "summary": {"text": "Alarms are in doubt.", "cites": [1]},
    "paragraphs": [{"text": "The sources disagree.", "cites": [1, 2]}],
}
REPLIES = {"--write-up": WRITE_UP, "scan": {"findings": []}}

on_every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(name):
    return (ROOT / "docs" / name).read_text("utf-8")


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def spans_of(page):
    return [span for token in tokens_of(page) for span in token.children or ()]


def blocks_of(page, language):
    return [token.content for token in tokens_of(page) if token.type == "fence" and token.info == language]


def commands_of(page):
    lines = "".join(blocks_of(page, "sh")).replace("\\\n", "").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def anchors_of(page):
    """As GitHub makes them from headings."""
    tokens = tokens_of(page)
    headings = [tokens[n + 1].content for n, token in enumerate(tokens) if token.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@on_every_page
def test_links_anchors_and_pictures_exist(page):
    broken = []
    for span in spans_of(page):
        target = span.attrs.get("href") or span.attrs.get("src")
        if target and not target.startswith("https://"):
            name, _, anchor = target.partition("#")
            file = page.parent / name if name else page
            if not file.exists() or (anchor and anchors_of(file).count(anchor) != 1):
                broken.append(target)
    assert broken == []


def test_the_readme_lists_every_page():
    manual = PAGES[0].read_text("utf-8").partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in manual] == []


def check_make(words):
    makefile = (ROOT / "Makefile").read_text("utf-8")
    for word in words[1:]:
        name, is_variable, _ = word.partition("=")
        assert (f"$({name})" if is_variable else f"\n{name}:") in makefile, words


def check_pip(words):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    assert words[1:] in [["install", "."], *(["install", f".[{extra}]"] for extra in extras)]


def check_python(words):
    path = ROOT / (words[2].replace(".", "/") if words[1] == "-m" else words[1])
    assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), words


def check_engramscope(words):
    """The command and its options exist. The other words may be placeholders."""
    command, rest = get_command(app), words[1:]
    if not rest or not re.fullmatch("[a-z][a-z-]*", rest[0]):
        rest = ["open", *rest]
    while rest and hasattr(command, "commands"):
        command = command.commands[rest.pop(0)]
    known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    assert {word.partition("=")[0] for word in rest if word.startswith("--")} <= {*known, "--help"}, words


def check_installer(words):
    script = (ROOT / "packaging/bundle/install.sh").read_text("utf-8")
    assert all(word in script for word in words[1:])


CHECKS = {
    "make": check_make,
    "pip": check_pip,
    "python": check_python,
    "engramscope": check_engramscope,
    "install.sh": check_installer,
}
"""By program: what can be told about a command without running it."""
CHECKED_ELSEWHERE = {"sudo", "tar"}
"""tests/packaging compares the system packages, and `make bundle` unpacks its own archive."""


@on_every_page
def test_commands_in_running_text_exist(page):
    for words in (span.content.split() for span in spans_of(page) if span.type == "code_inline"):
        if len(words) > 1 and (check := CHECKS.get(Path(words[0]).name)):
            check(words)


class AgreeingTerminal(io.StringIO):
    def isatty(self):
        return True


class Shell:
    """Runs a page's commands in this process. Every address in them is swapped for a test server's."""

    def __init__(self, request):
        self._fixture = request.getfixturevalue
        self._patch = self._fixture("monkeypatch")
        self._patch.setattr("engramscope.ui.launch.launch", self._launch)
        # It takes most of a minute, and `make check-wheel` runs the real one.
        self._patch.setattr("engramscope.ui.launch.self_test", lambda: ())

    def run(self, words):
        words = words[1:] if words[0] == "export" else list(words)
        while words and re.match(r"[A-Z_\d]+=", words[0]):
            name, _, value = words.pop(0).partition("=")
            if value != "…":
                self._patch.setenv(name, value)
        if words[:1] == ["engramscope"]:
            self._engramscope(words[1:])
        elif words and words[0] not in CHECKED_ELSEWHERE:
            CHECKS[Path(words[0]).name](words)

    def _engramscope(self, words):
        words, output = (words[:-2], Path(words[-1])) if words[-2:-1] == [">"] else (words, None)
        if "--provider" in words:
            server = self._fixture("model_server")
            server.will_say(next((REPLIES[word] for word in words if word in REPLIES), EXTRACTION))
            self._patch.setenv("OPENAI_BASE_URL", server.address())
            self._patch.setenv("ANTHROPIC_BASE_URL", server.address("anthropic"))
            self._patch.setattr(sys, "stdin", AgreeingTerminal("y\n"))
        with pytest.raises(SystemExit) as stop:
            main([self._swapped(word) for word in words])
        printed = self._fixture("capsys").readouterr()
        assert stop.value.code == 0, (words, printed)
        if output:
            output.write_text(printed.out, "utf-8")

    def _swapped(self, word):
        if word == COGNEE:
            return self._fixture("cognee").url
        if NEO4J_ADDRESS.fullmatch(word):
            memory = self._fixture("neo4j")
            memory.clear()
            if word != EMPTY_NEO4J:
                memory.fill(DEMO)
            return word.partition("://")[0] + memory.target.removeprefix("bolt")
        assert "://" not in word, f"No test server stands in for {word}."
        return word

    def _launch(self, target, *, demo, read_only, screenshot, tenant):
        """The real one would end the process."""
        analyst = self._fixture("analyst")
        if demo:
            analyst.window.open_demo(read_only)
        else:
            analyst.window.open(target, read_only, None, tenant)
        analyst.settle()
        assert analyst.bench is not None


@pytest.fixture(scope="module")
def demo_case(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.engram"
    api.import_files(str(path), [DEMO])
    return path


def with_commands():
    for page in filter(commands_of, PAGES):
        run = [words for words in commands_of(page) if "engramscope" in words]
        needs_server = any(NEO4J_ADDRESS.fullmatch(word) for words in run for word in words)
        marks = [pytest.mark.clears_plans] if any("search-index" in words for words in run) else []
        if needs_server:
            marks.append(pytest.mark.server)
        yield pytest.param(page, id=page.name, marks=marks)


@pytest.mark.parametrize("page", list(with_commands()))
def test_the_commands_run(page, demo_case, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = {word for command in commands_of(page) for word in command}
    for name in words:
        if name.startswith(("resources/", "tests/")) and (ROOT / name).is_file():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, name)
    if "resources/demo.jsonl" not in words:
        shutil.copy(demo_case, "demo.engram")
    shutil.copy(demo_case, "memory.engram")
    Path("report.md").write_text(REPORT, "utf-8")
    Path("claims.csv").write_text("".join(blocks_of(page, "csv")), "utf-8")
    Path("requests.jsonl").write_text("".join(blocks_of(page, "jsonl")), "utf-8")

    shell = Shell(request)
    for command in commands_of(page):
        shell.run(command)


def test_the_mcp_client_entry_starts_a_server(demo_case):
    """On a case file, which is quicker. tests/agents/mcp serves from both stores."""
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters

    (block,) = blocks_of(ROOT / "docs/agents.md", "json")
    entry = json.loads(block)["mcpServers"]["memory"]
    words = [str(demo_case) if "://" in word else word for word in entry["args"]]
    arguments = ["-m", entry["command"], *words]
    assert entry["env"].keys() <= set(first_cells(section("command-line.md", "Environment")))
    client = Client(StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ)))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        answer = portal.call(client.call_tool, "get_memory", {"query": "dry ice contract"})
    assert "dry ice contract" in answer.structured_content["memories"][0]["content"]


def test_the_python_examples_run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks_of(ROOT / "docs/python.md", "python")), {})
    printed = capsys.readouterr().out
    assert "rating='A1'" in printed
    assert "[rule-poisoned]: active → dissolved" in printed
    assert "The dry ice contract ends" in printed
    assert (tmp_path / "vault/synthesis/Alarms.md").exists()


def first_cells(text):
    """The code in the first column of the tables."""
    return re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", text, re.MULTILINE)))


def section(name, heading):
    return text_of(name).partition(f"\n## {heading}\n")[2].partition("\n#")[0]


def test_the_public_names_are_those_documented():
    assert sorted(first_cells(section("python.md", "The names"))) == sorted(api.__all__)


def test_the_documented_attributes_exist(demo_case):
    rows = [re.findall(r"`(\w+)`", line) for line in section("python.md", "The attributes").splitlines()]
    listed = {row[0]: set(row[1:]) for row in rows if len(row) > 1}
    with api.Workspace.open(demo_case, read_only=True) as workspace:
        assert listed.pop("Workspace") <= set(dir(workspace))
    for name, attributes in listed.items():
        owner = getattr(api, name)
        assert attributes <= {*dir(owner), *get_annotations(owner)}, name


def test_the_documented_page_types_exist():
    names = re.findall(r"`(\w+)`", text_of("python.md").partition("`engramscope.wiki`")[2].partition("|")[0])
    assert names
    assert set(names) <= set(wiki.__all__)


def test_the_actions_are_those_documented():
    assert sorted(first_cells(section("corrections.md", "Actions"))) == sorted(ACTIONS)


def test_the_review_lists_are_documented_in_their_order():
    ids = re.findall(r"^\|[^|]*\| `([\w-]+)` \|", section("reviewing.md", "Review lists"), re.MULTILINE)
    assert ids == [check.id for check in all_checks() if check.id != "new"]


def test_the_architecture_lists_every_package():
    packages = {file.parent.name for file in PACKAGE.glob("*/__init__.py")}
    modules = {file.stem for file in PACKAGE.glob("[!_]*.py")}
    assert set(first_cells(section("architecture.md", "Layers"))) == packages | modules


def test_the_architecture_gives_every_stored_format_with_its_version():
    code = "\n".join(file.read_text("utf-8") for file in PACKAGE.rglob("*.py"))
    documented = re.findall(r"\| `(\w*FORMAT)`[^|]*\| (\d+) \|", section("architecture.md", "Stored formats"))
    assert sorted(documented) == sorted(re.findall(r"^(\w*FORMAT) = (\d+)$", code, re.MULTILINE))


def test_the_files_that_the_architecture_names_exist():
    code = [span.content for span in spans_of(ROOT / "docs/architecture.md") if span.type == "code_inline"]
    for name in (name for name in code if re.fullmatch(r"[\w/*]+\.py|tests/\S+", name)):
        assert (ROOT / name).exists() or any(PACKAGE.rglob(name)), name
