"""The commands and MCP tools, as sets of facts. Each fact that was once true must stay true."""

import gc
import io
import json
import os
import shlex
import sys
import threading
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import anyio
import typer
from mcp import Client, StdioServerParameters

from engramscope import api
from engramscope.cli.main import app, main
from tests.support.fake_cognee import KEY, FakeCognee
from tests.support.model_server import ModelServer
from tests.support.report import EXTRACTION, REPORT

DEMO = Path(__file__).parents[2] / "resources" / "demo.jsonl"
LISTS = "disputes relied-on echoes unsourced contested undermined recallable duplicates bursts instructions"
FOLLOWED = "origins dependants causes effects earlier later"
RETRACT = """correct demo.engram source-poisoned retract --payload '{"reason": "Forged"}'"""
LINES = [
    "import demo.engram {demo} --json",
    "list demo.engram --kind claim --min-rating B2 --search alarm --json",
    "list demo.engram --kind Fact,derived,entity --status active,contested --since 2020-01-01 --json",
    *(f"why demo.engram rule-poisoned --follow {way} --json" for way in FOLLOWED.split()),
    "why demo.engram claim-hold --json",
    "disputes demo.engram --json",
    "review demo.engram --json",
    *(f"review demo.engram {name} --json" for name in LISTS.split()),
    f"{RETRACT} --dry-run",
    f"{RETRACT} --read-only",
    f"{RETRACT} --json",
    RETRACT,
    "correct demo.engram --batch batch.jsonl",
    """correct demo.engram nobody contest --payload '{"reason": "No"}'""",
    "correct demo.engram claim-hold juggle",
    "correct demo.engram claim-hold contest",
    *(f"review demo.engram {name} --json" for name in ("recallable", "settled", "problems")),
    "scorecards demo.engram --json",
    "undo demo.engram --dry-run --json",
    "undo demo.engram --json",
    "redo demo.engram --dry-run --json",
    "redo demo.engram --json",
    "redo demo.engram",
    "history demo.engram --json",
    "history demo.engram --format jsonl",
    "history demo.engram --format csv",
    "dump demo.engram",
    "snapshot demo.engram copy.engram --json",
    "snapshot demo.engram copy.engram",
    "export demo.engram vault --id claim-hold --dry-run --json",
    "export demo.engram vault --id claim-hold --json",
    "check-vault vault --json",
    "export demo.engram vault --id claim-hold --write-up --provider openai --model tiny --yes --json",
    "export demo.engram edited --id claim-hold --json",
    "check-vault edited --json",
    "extract demo.engram report.md --provider openai --model tiny --yes --json",
    "cognee sync demo.engram --url {url} --dataset notes --id claim-hold --dry-run --json",
    "cognee sync demo.engram --url {url} --dataset notes --id claim-hold --verify --json",
    "cognee search hold --url {url} --dataset notes --json",
    "why demo.engram nobody",
    "list missing.engram",
    "list demo.engram --no-such-flag",
    "list demo.engram --kind nonsense",
    "why demo.engram",
    "--version",
    "--help",
]
BATCH = [
    {
        "target_id": "claim-price",
        "action": "resolve_contradiction",
        "payload": {"other_id": "claim-price-high", "outcome": "target_wins", "reason": "The contract"},
    },
    {"target_id": "claim-storm", "action": "annotate", "payload": {"note": "Checked"}},
]
WRITE_UP = {
    "topics": ["Holds"],
    "summary": {"text": "Goods are held.", "cites": [1]},
    "paragraphs": [{"text": "The agreement says so.", "cites": [1]}],
}
CALLS = [
    ("send_memory", {"content": "The dock opens at six", "source": {"type": "wiki", "ref": "ops"}}),
    ("get_memory", {"query": "alarm storm generator hold price"}),
    ("correct_memory", {"target_id": "claim-hold", "action": "contest", "payload": {"reason": "Doubtful"}}),
    ("correct_memory", {"target_id": "claim-hold", "action": "retract", "payload": {"reason": "Doubtful"}}),
]
# Their keys are the user's data.
FREE_FORM = {"properties", "before", "after"}


def run(*words):
    """The exit status and the output of a command."""
    out, thresholds = io.StringIO(), gc.get_threshold()
    try:
        with redirect_stdout(out), redirect_stderr(io.StringIO()):
            main([str(word) for word in words])
    except SystemExit as stop:
        return stop.code or 0, out.getvalue()
    finally:
        gc.set_threshold(*thresholds)
    return 0, out.getvalue()


def json_of(*words):
    status, out = run(*words, "--json")
    assert status == 0, out
    return json.loads(out)


def keys_in(value, path=""):
    if isinstance(value, list):
        for each in value:
            yield from keys_in(each, f"{path}[]")
    elif isinstance(value, dict):
        for key, each in value.items():
            yield f"{path}.{key}"
            if key in ("error_code", "list") and each:
                yield f"{path}.{key} = {each}"
            if key not in FREE_FORM and not path.endswith("branches[].branches[]"):
                yield from keys_in(each, f"{path}.{key}")


def usage(command=None, name="engramscope"):
    command = command or typer.main.get_command(app)
    facts, place = set(), 0
    for each in command.params:
        if each.param_type_name == "argument":
            place += 1
            names = [f"argument {place}"]
            facts |= {f"{names[0]} repeats"} if each.nargs == -1 else set()
        else:
            names = [*each.opts, *each.secondary_opts]
            facts |= {f"{flag} {'is a switch' if each.is_flag else 'takes a value'}" for flag in names}
            facts |= {f"{flag} repeats" for flag in names if each.multiple}
        choices = each.type_descriptor.choices if each.type_descriptor.is_choice else ()
        facts |= {f"{names[0]} accepts {choice}" for choice in choices}
        if each.required:
            facts.add(f"requires {names[0]}")
        elif each.param_type_name == "argument":
            facts.add(f"accepts {names[0]}")
    found = {name: sorted(facts)}
    for word, below in getattr(command, "commands", {}).items():
        found |= usage(below, f"{name} {word}")
    return found


@contextmanager
def stand_ins(dialect="multipart"):
    with FakeCognee(dialect) as cognee, ModelServer() as model:
        cognee.run = ["COMPLETED"]
        threading.Thread(target=model.serve_forever, args=(0.01,), daemon=True).start()
        try:
            with patch.dict(os.environ, COGNEE_API_KEY=KEY, OPENAI_BASE_URL=model.address()):
                model.set_up()
                yield cognee, model
        finally:
            model.shutdown()


def spoil_a_vault():
    json_of("export", "demo.engram", "edited", "--id", "claim-hold")
    for page in Path("edited").rglob("*.md"):
        text = page.read_text("utf-8")
        page.write_text(text.replace("[[", "[[Nowhere ").replace("\n# ", "\n# My "), "utf-8")


def outputs(folder):
    found = {}
    with chdir(folder), stand_ins() as (cognee, model):
        Path("vault").mkdir()
        Path("edited").mkdir()
        Path("report.md").write_text(REPORT, "utf-8")
        Path("batch.jsonl").write_text("".join(json.dumps(request) + "\n" for request in BATCH), "utf-8")
        model.will_say(WRITE_UP, EXTRACTION)
        for line in LINES:
            if line.startswith("export demo.engram edited"):
                spoil_a_vault()
            status, out = run(*({"{demo}": DEMO, "{url}": cognee.url}.get(w, w) for w in shlex.split(line)))
            facts = {f"exits with {status}"}
            if line.endswith("csv"):
                facts |= {f"column {n} is {name}" for n, name in enumerate(out.splitlines()[0].split(","), 1)}
            elif out.startswith(("{", "[")):
                facts.update(key for each in out.splitlines() for key in keys_in(json.loads(each)))
            found[line] = sorted(facts)
    return found


def schema_facts(schema, definitions, path, *, is_input):
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for each in schema.get("anyOf", ()):
        yield from schema_facts(each, definitions, path, is_input=is_input)
    if "items" in schema:
        yield from schema_facts(schema["items"], definitions, f"{path}[]", is_input=is_input)
    yield from (f"{path} may be {choice}" for choice in schema.get("enum", ()))
    for name, each in schema.get("properties", {}).items():
        is_required = is_input and name in schema.get("required", ())
        yield (
            f"requires {path}.{name}"
            if is_required
            else f"accepts {path}.{name}"
            if is_input
            else f"{path}.{name}"
        )
        yield from schema_facts(each, definitions, f"{path}.{name}", is_input=is_input)


def mcp_tools():
    async def ask():
        command = ["-m", "engramscope", "mcp", str(api.demo_case_file(reset=True))]
        found = {}
        async with Client(
            StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
        ) as client:
            for tool in (await client.list_tools()).tools:
                takes, gives = tool.input_schema, tool.output_schema
                found[tool.name] = {
                    *schema_facts(takes, takes.get("$defs"), "arguments", is_input=True),
                    *schema_facts(gives, gives.get("$defs"), "result", is_input=False),
                }
            for name, arguments in CALLS:
                found[name].update(
                    keys_in((await client.call_tool(name, arguments)).structured_content, "result")
                )
        return {name: sorted(facts) for name, facts in found.items()}

    return anyio.run(ask)


def broken_facts(then, now):
    """What was required may become optional, but nothing new may be required of an old caller."""
    problems = [f"{name} is gone" for name in then if name not in now]
    for name in then.keys() & now.keys():
        old, new = set(then[name]), set(now[name])
        for fact in sorted(old - new):
            if fact.replace("requires ", "accepts ") not in new:
                problems.append(f"{name}: lost “{fact}”")
        for fact in sorted(new - old):
            # What a new optional argument requires of its own members binds no old caller.
            parent = fact.removeprefix("requires ").rpartition(".")[0].removesuffix("[]")
            is_reached = "." not in parent or old & {f"accepts {parent}", f"requires {parent}"}
            if fact.startswith("requires ") and is_reached:
                problems.append(f"{name}: now {fact}")
    return sorted(problems)
