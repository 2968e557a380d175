"""The commands that hand a memory to agents: over MCP, or by way of Cognee."""

from typing import TYPE_CHECKING, Annotated

import typer

from engramscope.agents.cognee import COGNIFY_SECONDS
from engramscope.cli import options
from engramscope.cli.output import open_workspace, print_result, terminal_progress
from engramscope.cli.scanning import meaning_for
from engramscope.memory.errors import UserError
from engramscope.memory.wording import encodable, listed, one_line

if TYPE_CHECKING:
    from engramscope.agents.cognee.publisher import ItemResult
    from engramscope.analysis.filters import Filters

Url = Annotated[str, typer.Option("--url", metavar="URL", help="The server, such as http://localhost:8000.")]
Dataset = Annotated[str, typer.Option("--dataset", metavar="NAME", help="Without spaces or dots.")]

cognee = typer.Typer(
    help="Publish claims to a Cognee dataset, and search it. The key is in COGNEE_API_KEY or the keyring.",
    rich_markup_mode=None,
)


@cognee.command()
@options.with_tenant
@options.with_filters
def sync(
    target: options.Target,
    url: Url,
    dataset: Dataset,
    verify: Annotated[bool, typer.Option("--verify", help="Read each claim's text back.")] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove this memory's earlier items that are not chosen now.")
    ] = False,
    publisher: Annotated[
        str | None,
        typer.Option("--as", metavar="NAME", help="Marks this memory's items. Default: from its name."),
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="How long to wait for Cognee's processing.")
    ] = COGNIFY_SECONDS,
    ids: Annotated[list[str] | None, typer.Option("--id", metavar="ID", help="Only this claim.")] = None,
    *,
    filters: "Filters",
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Add what is new, replace what has changed, and remove what has been retracted."""
    from engramscope.agents.cognee.plan import Destination, plan_sync, publishable
    from engramscope.agents.cognee.publisher import as_planned, publish
    from engramscope.workspace.contents import load_memory
    from engramscope.workspace.exports.vault import chosen_rows
    from engramscope.workspace.large import named

    with open_workspace(target) as workspace, terminal_progress() as progress:
        store = workspace.store
        destination = Destination.of(store, url, dataset, publisher)
        rated = load_memory(workspace, progress, named(ids) if ids else None)
        rows = chosen_rows(rated, ids or (), 0, filters)
        keys = publishable(rated, rows[filters.mask(rated)[rows]])
        plan = plan_sync(store, keys, destination, prune=prune, progress=progress)
        if dry_run:
            result = as_planned(plan)
        else:
            result = publish(store, plan, verify=verify, timeout_seconds=timeout, progress=progress)
    lines = [_line(item) for item in result.items if item.action != "keep" or item.is_failure]
    lines += [*result.notes, f"{plan.summary}." if dry_run else result.summary]
    print_result(result.model_dump(mode="json"), lines, as_json=as_json)
    if result.problem:
        raise UserError(result.problem)


def _line(item: "ItemResult") -> str:
    state = item.action if item.outcome == "planned" else item.outcome.replace("_", " ")
    remarks = filter(None, [item.reason, item.verification and item.verification.error_message])
    line = f"{state:<11}  {item.rating or '':<2}  {item.id}  {one_line(item.text)}"
    return line + "".join(f"  ({remark})" for remark in remarks)


@cognee.command("search")
def search_(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="A question, or some words.")],
    url: Url,
    dataset: Dataset,
    search_type: Annotated[
        str,
        typer.Option("--type", metavar="TYPE", help="CHUNKS gives stored text; GRAPH_COMPLETION, an answer."),
    ] = "CHUNKS",
    top_k: Annotated[int, typer.Option(min=1, max=100, metavar="N", help="The most results.")] = 10,
    as_json: options.Json = False,
) -> None:
    """Ask a dataset what an agent would ask."""
    from engramscope.agents.cognee.client import with_client
    from engramscope.agents.cognee.items import Item
    from engramscope.agents.cognee.server import Server, checked_dataset_name
    from engramscope.agents.cognee.wire import SearchType

    if not (type_ := SearchType.__members__.get(search_type.upper())):
        raise typer.BadParameter(f"use {listed([*SearchType], 'or')}.", param_hint="--type")
    if not query.strip():
        raise typer.BadParameter("give a question or some words.", param_hint="QUERY")
    server, dataset, query = Server.at(url), checked_dataset_name(dataset), encodable(query)
    with terminal_progress() as progress:
        hits = with_client(
            server, lambda client, _: client.search(query, dataset, search_type=type_, top_k=top_k), progress
        )
    found = [(hit, Item.parse(hit.content)) for hit in hits]
    rows = [
        hit.model_dump() | {"id": item and item.key, "rating": item and item.rating} for hit, item in found
    ]
    lines = [f"{item.rating}  {item.key}  {item.claim}" if item else hit.content for hit, item in found]
    print_result(rows, lines or ["Cognee found nothing."], as_json=as_json)


def mcp(
    target: options.Target,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="ACTION", help="Let agents use this action too, or `all` of them."),
    ] = None,
    author: Annotated[
        str | None, typer.Option(help="The name to journal under. Default: the name that the client gives.")
    ] = None,
    review: Annotated[
        bool, typer.Option("--review", help="Serve two other tools, with which the agent looks for faults.")
    ] = False,
    by_meaning: options.ByMeaning = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Serve send_memory, get_memory and correct_memory to an agent, over standard input and output."""
    from engramscope.agents.mcp.review import ReviewTools
    from engramscope.agents.mcp.server import serve
    from engramscope.agents.mcp.tools import MemoryTools
    from engramscope.corrections.actions import ACTIONS
    from engramscope.engines.known import require_one_tenant

    allowed = set(options.words(allow))
    if allowed - {*ACTIONS, "all"}:
        raise typer.BadParameter(f"use {listed([*ACTIONS, 'all'], 'or')}.", param_hint="--allow")
    if review and (allowed or by_meaning):
        raise typer.BadParameter("it cannot go with --allow or --meaning.", param_hint="--review")
    with open_workspace(target, read_only=read_only or review) as workspace:
        require_one_tenant(workspace.store)
        if review:
            serve(ReviewTools(workspace.store), author)
            return
        meaning = meaning_for(workspace, for_recall=True) if by_meaning else None
        serve(MemoryTools(workspace.store, ACTIONS if "all" in allowed else allowed, meaning), author)
