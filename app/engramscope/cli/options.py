"""Arguments and options that several commands share."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Annotated, Any

import typer

from engramscope.memory.rating import Rating
from engramscope.memory.vocabulary import Family, Kind, Status
from engramscope.memory.wording import listed

if TYPE_CHECKING:
    from engramscope.analysis.filters import Filters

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

Search = Annotated[
    str, typer.Option(metavar="TEXT", help='Words, "a phrase", -word, about:NAME, source:NAME...')
]
Kinds = Annotated[list[str] | None, typer.Option(help="Fact, Rule, Source...; or claim, derived, entity.")]
Statuses = Annotated[list[str] | None, typer.Option(help="active, contested, retracted or dissolved.")]
MinRating = Annotated[str | None, typer.Option(metavar="B2", help="At least this letter and this digit.")]
Agent = Annotated[str | None, typer.Option(help="That agent's sources and their claims.")]
Source = Annotated[str | None, typer.Option(metavar="ID", help="That source and all that rests on it.")]
Run = Annotated[str | None, typer.Option(metavar="ID", help="What that consolidation run derived.")]
Since = Annotated[str | None, typer.Option(metavar="TIME", help="Learned at or after this ISO date or time.")]
Until = Annotated[
    str | None, typer.Option(metavar="TIME", help="Learned no later than this ISO date or time.")
]
Occurred = Annotated[bool, typer.Option("--occurred", help="Apply --since and --until to when it occurred.")]

Tenant = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Only this tenant of the database, such as a Graphiti group."),
]

chosen_tenant: ContextVar[str | None] = ContextVar("chosen_tenant", default=None)
_DAY_SECONDS = 86_400


def with_tenant(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command `--tenant`. That is a part of TARGET's address, so only opening it needs to know."""

    @wraps(command)
    def run(*, tenant: str | None = None, **given: Any) -> None:
        token = chosen_tenant.set(tenant)
        try:
            command(**given)
        finally:
            chosen_tenant.reset(token)

    option = Parameter("tenant", Parameter.KEYWORD_ONLY, default=None, annotation=Tenant)
    vars(run)["__signature__"] = Signature([*signature(command).parameters.values(), option])
    run.__annotations__ = {**command.__annotations__, "tenant": Tenant}
    return run


def filters_from(
    search: str,
    kind: list[str] | None,
    status: list[str] | None,
    min_rating: str | None,
    agent: str | None,
    source: str | None,
    run: str | None,
    since: str | None,
    until: str | None,
    occurred: bool,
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
    return epoch(time) + (_DAY_SECONDS - 1e-6 if end_of_day and time.type == "Date" else 0)
