"""Arguments and options that several commands share."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from engramscope.memory.rating import Rating
from engramscope.memory.times import DAY_SECONDS
from engramscope.memory.vocabulary import Family, Kind, Status
from engramscope.memory.wording import listed

if TYPE_CHECKING:
    from engramscope.analysis.filters import Filters
    from engramscope.llm.asker import Asker

Target = Annotated[str, typer.Argument(metavar="TARGET", help="A Neo4j address, or a case file (*.engram).")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ReadOnly = Annotated[bool, typer.Option("--read-only", help="Refuse to write anything.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and write nothing.")]
IncludeWithheld = Annotated[
    bool, typer.Option("--include-withheld", help="Include text that was withheld on request.")
]
ByMeaning = Annotated[
    bool,
    typer.Option("--meaning", help="Compare by meaning too, with two local models. Downloads them once."),
]
Author = Annotated[str | None, typer.Option(help="The name to journal under. Default: your login name.")]

Reason = Annotated[str, typer.Option(help="Why, for the journal.")]
Tenant = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Only this tenant of the database, such as a Graphiti group."),
]
Provider = Annotated[
    Literal["openai", "anthropic"] | None,
    typer.Option(help="openai also covers Ollama and llama.cpp. Default: the one set up in the window."),
]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="Default: the one set up in the window.")]
MaxContext = Annotated[int | None, typer.Option(metavar="TOKENS", help="The model's context size.")]

Command = Callable[..., None]
chosen_tenant: ContextVar[str | None] = ContextVar("chosen_tenant", default=None)


def with_tenant(command: Command) -> Command:
    """Adds `--tenant` to a command. The value goes into `chosen_tenant`, which is read on opening TARGET."""

    @wraps(command)
    def run(*, tenant: str | None = None, **given: Any) -> None:
        token = chosen_tenant.set(tenant)
        try:
            command(**given)
        finally:
            chosen_tenant.reset(token)

    option = Parameter("tenant", Parameter.KEYWORD_ONLY, default=None, annotation=Tenant)
    return _declaring(run, [*signature(command).parameters.values(), option])


def with_filters(command: Command) -> Command:
    """Replaces a command's `filters` parameter by the options from which filters are made."""
    filter_options = signature(_filters_from).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        filters = _filters_from(**{name: given.pop(name) for name in filter_options})
        command(filters=filters, **given)

    parameters: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        parameters += filter_options.values() if name == "filters" else [parameter]
    return _declaring(run, parameters)


def _declaring(command: Command, parameters: list[Parameter]) -> Command:
    """Sets the command's signature and annotations, from which Typer reads its options."""
    by_keyword = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters]
    vars(command)["__signature__"] = Signature(by_keyword)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _filters_from(
    search: Annotated[
        str, typer.Option(metavar="TEXT", help='Words, "a phrase", -word, about:NAME, source:NAME...')
    ] = "",
    kind: Annotated[
        list[str] | None, typer.Option(help="Fact, Rule, Source...; or claim, derived, entity.")
    ] = None,
    status: Annotated[
        list[str] | None, typer.Option(help="active, contested, retracted or dissolved.")
    ] = None,
    min_rating: Annotated[
        str | None, typer.Option(metavar="B2", help="At least this letter and this digit.")
    ] = None,
    agent: Annotated[str | None, typer.Option(help="That agent's sources and their claims.")] = None,
    source: Annotated[
        str | None, typer.Option(metavar="ID", help="That source and all that rests on it.")
    ] = None,
    run: Annotated[
        str | None, typer.Option(metavar="ID", help="What that consolidation run derived.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Learned at or after this ISO date or time.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Learned no later than this ISO date or time.")
    ] = None,
    occurred: Annotated[
        bool, typer.Option("--occurred", help="Apply --since and --until to when it occurred.")
    ] = False,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="What was held true at this ISO date or time.")
    ] = None,
) -> "Filters":
    from engramscope.analysis.filters import Filters

    minimum = Rating.parse(min_rating)
    if min_rating is not None and minimum is None:
        raise typer.BadParameter("give a letter A-F and a digit 1-6, such as B2.", param_hint="--min-rating")
    return Filters(
        search=search,
        kinds=frozenset(found for word in words(kind) for found in _kinds(word)),
        statuses=frozenset(map(_status, words(status))),
        min_rating=minimum,
        agent=agent,
        source=source,
        run=run,
        since=time_from(since, "--since", end_of_day=False),
        until=time_from(until, "--until", end_of_day=True),
        time="occurred" if occurred else "learned",
        as_of=time_from(as_of, "--as-of", end_of_day=True),
    )


def words(values: list[str] | None) -> list[str]:
    return [word.strip() for value in values or () for word in value.split(",")]


def _kinds(word: str) -> list[Kind]:
    family = Family.__members__.get(word.upper())
    if found := [kind for kind in Kind if kind is Kind.named(word) or kind.family is family]:
        return found
    raise typer.BadParameter(
        f"use {listed([*map(str, Kind), 'claim', 'derived', 'entity'], 'or')}.", param_hint="--kind"
    )


def _status(word: str) -> Status:
    if found := Status.__members__.get(word.upper()):
        return found
    raise typer.BadParameter("use active, contested, retracted or dissolved.", param_hint="--status")


def time_from(text: str | None, option: str, *, end_of_day: bool) -> float | None:
    from engramscope.memory.times import epoch, parse_time

    if text is None:
        return None
    time = parse_time(text)
    if time is None or math.isnan(epoch(time)):
        raise typer.BadParameter(
            "give an ISO date or time, such as 2026-04-13 or 2026-04-13T09:00Z.", param_hint=option
        )
    return epoch(time) + (DAY_SECONDS - 1e-6 if end_of_day and time.type == "Date" else 0)


def asker_from(provider: str | None, model: str | None, max_context: int | None) -> "Asker":
    from engramscope.llm.asker import Asker
    from engramscope.llm.setup import provider_for
    from engramscope.profile.settings import ModelChoice, load_settings

    saved = load_settings().model
    choice = saved if provider in (None, saved.provider) else ModelChoice(provider=provider)
    given = {name: value for name, value in (("name", model), ("max_context", max_context)) if value}
    return Asker(provider_for(choice.model_copy(update=given)))
