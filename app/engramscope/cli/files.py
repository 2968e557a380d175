"""The commands that work on a whole database: import, write-back, dump, snapshot and search-index."""

import glob
import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from engramscope.cli import options
from engramscope.cli.output import open_workspace, print_result, terminal_progress, with_login
from engramscope.memory.errors import UserError
from engramscope.memory.wording import listed


def import_(
    target: options.Target,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="APOC, Neo4j Browser, MCP memory server or Markdown files; tables and JSON lists.",
        ),
    ],
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column",
            metavar="FIELD=HEADING",
            help="The column that holds a table's field; with no heading, none does. May be repeated.",
        ),
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How a table's 03/04/2026 is meant.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="For files that are not Unicode or Windows-1252.")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of a workbook to read.")
    ] = None,
    skip_bad_records: Annotated[
        bool, typer.Option("--skip-bad-records", help="Leave out what cannot be read, and list it.")
    ] = False,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Add the files' contents, as one step that can be undone. A case file that does not exist is created."""
    from engramscope.importers.reading import ReadOptions, grouped
    from engramscope.workspace.files.imports import import_files

    if read_only:
        raise UserError("An import writes, so it cannot run with --read-only.")
    chosen = ReadOptions(_headings(columns or []), date_order, encoding, sheet, skip_bad_records)
    files = [file for pattern in files for file in _matches(pattern)]
    with terminal_progress() as progress:
        report = with_login(target, lambda found: import_files(found, files, progress, chosen))
    skipped = grouped(report.skipped)
    lines = [report.summary(), *skipped, *report.warnings]
    if len(skipped) < len(report.skipped):
        lines.append("With --json, all that was left out is listed.")
    if report.entry:
        lines.append(f"This is step #{report.entry} in the history, and `undo` takes it back.")
    print_result(report.model_dump(), lines, as_json=as_json)


def _matches(pattern: Path) -> list[Path]:
    """Expands * and ?, which the shells of Windows leave to the program. A bracket is part of the name."""
    found = [] if os.path.lexists(pattern) else glob.glob(str(pattern).replace("[", "[[]"))  # noqa: PTH207
    return sorted(map(Path, found)) or [pattern]


def _headings(columns: list[str]) -> dict[str, str]:
    from engramscope.importers.table.columns import FIELDS

    headings = {}
    for column in columns:
        field, equals, heading = column.partition("=")
        if not equals or field.strip().lower() not in FIELDS:
            raise typer.BadParameter(f"--column takes FIELD=HEADING, where FIELD is {listed(FIELDS, 'or')}.")
        headings[field.strip().lower()] = heading.strip()
    return headings


def write_back(
    target: options.Target,
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="The MCP memory server's file, or a Markdown file or folder."),
    ],
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Apply the corrections that stand to the file that the agent reads, as it is now."""
    from engramscope.workspace.write_back import writing

    with open_workspace(target) as workspace, terminal_progress() as progress:
        report = (writing.plan_write_back if dry_run else writing.write_back)(workspace.store, file, progress)
    backups = [f"The file as it was is in {backup}." for backup in report.backups]
    print_result(
        report.model_dump(), [*report.diff.splitlines(), report.summary(), *backups], as_json=as_json
    )


def dump(target: options.Target, read_only: options.ReadOnly = False) -> None:
    """Print the graph as APOC JSON Lines, in a stable order. The journal is left out."""
    with open_workspace(target) as workspace, terminal_progress() as progress:
        lines = list(workspace.dump(progress))
    for line in lines:
        print(line)


def snapshot(
    target: options.Target,
    destination: Annotated[
        str, typer.Argument(metavar="DESTINATION", help="A new case file, or an empty Neo4j database.")
    ],
    as_json: options.Json = False,
) -> None:
    """Copy the graph with its history and every type intact: a backup, or a way to work offline."""
    from engramscope.workspace.files import snapshots

    with open_workspace(target) as workspace, terminal_progress() as progress:
        report = with_login(destination, lambda found: snapshots.snapshot(workspace.store, found, progress))
    print_result(report.model_dump(), [snapshots.describe_copy(report)], as_json=as_json)


def search_index(
    target: options.Target,
    create: Annotated[
        bool, typer.Option("--create", help="Add the index, and wait until it is built.")
    ] = False,
    drop: Annotated[bool, typer.Option("--drop", help="Remove the index.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show, create or drop the full-text index that makes searching a large Neo4j database quick."""
    from engramscope.stores.neo4j.search_index import STATE_SENTENCES

    if create and drop:
        raise typer.BadParameter("give either --create or --drop, not both.")
    with open_workspace(target, read_only=not (create or drop)) as workspace, terminal_progress() as progress:
        index = workspace.store.search_index
        if index is None:
            raise UserError(
                "Only an EngraMCP memory on Neo4j can have a search index; search this one without."
            )
        if create:
            index.create(progress)
        elif drop:
            index.drop(progress)
        state = index.state()
    print_result({"state": state}, [STATE_SENTENCES[state]], as_json=as_json)
