"""Opens whatever the user points the window at, ready to be shown."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from engramscope.engines.known import through_engine
from engramscope.engines.recognition import no_memory, survey
from engramscope.importers.reading import ReadOptions
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.operations.add import ImportReport
from engramscope.profile.layouts import Layout, demo_layout, load_layout
from engramscope.profile.settings import MemorySettings, Recent, editing_settings, load_settings
from engramscope.stores.connection import Connection
from engramscope.workspace.connecting.saved import save_connection
from engramscope.workspace.contents import load_memory
from engramscope.workspace.files.imports import demo_path
from engramscope.workspace.files.working_copies import (
    Original,
    SourceFile,
    case_file_for,
    source_file,
    title_of,
)
from engramscope.workspace.large import to_start_with
from engramscope.workspace.loaded import load_limit
from engramscope.workspace.workspace import Workspace

_ONLY_A_COPY = (
    "Corrections go to a copy; the file is never changed. To correct an agent, connect to its database."
)


@dataclass(frozen=True)
class Opened:
    workspace: Workspace
    settings: MemorySettings
    layout: Layout
    recent: Recent
    remark: str
    imported: ImportReport | None = None
    """If a graph file was opened, this reports on its import."""
    newer: Original | None = None
    """This is set if a corrected copy was opened, and its original file has changed since."""
    tenants: dict[str, int] = field(default_factory=dict)
    """Maps each tenant of the database to its number of entities."""
    target: Path | Connection | None = None
    """Switching to another tenant opens this target again."""
    file: SourceFile | None = None
    """If a working copy was opened, this is the file that it was made from."""

    @property
    def title(self) -> str:
        return memory_title(self.workspace)


def memory_title(workspace: Workspace) -> str:
    path = workspace.store.location.path
    return title_of(path) if path else workspace.store.name


def _remembered_keys(settings: MemorySettings) -> set[str]:
    """Returns the keys of the nodes that the last view and the saved views refer to."""
    views = (settings.last_view, *settings.saved_views.values())
    return {
        key for view in views for key in (*view.selection, *(view.focus or ()), view.filters.source) if key
    }


def open_memory(
    target: Path | Connection,
    read_only: bool,
    progress: Progress = silent,
    *,
    save: bool = False,
    options: ReadOptions | None = None,
    tenant: str | None = None,
    all_tenants: bool = False,
    fresh: bool = False,
) -> Opened:
    """Opens a file or a database, and loads its graph, settings and layout.

    With `save`, a connection is saved once it has proved to lead to a memory.
    With `fresh`, a file that has changed gets a new working copy, though an earlier one has corrections.
    With neither `tenant` nor `all_tenants`, it opens what was chosen last time.
    """
    progress("Opening" if isinstance(target, Path) else "Connecting", None)
    copy = case_file_for(target, progress, options, fresh=fresh) if isinstance(target, Path) else None
    actual = copy.path if copy else target
    workspace = Workspace.open(actual, read_only=read_only, tenant=tenant)
    try:
        tenants, native = workspace.store.tenants(), workspace.store.native
        last = load_settings().of(native.location.address).tenant
        if tenant is None and not all_tenants and last in tenants:
            workspace = Workspace(through_engine(native, last))
        start = to_start_with(load_limit(), _remembered_keys(load_settings().of(workspace.store.address)))
        rated = load_memory(workspace, progress, start).warm_up()
        if workspace.coverage and not len(rated.graph):
            raise no_memory(workspace.store.name, workspace.coverage.total, survey(native))
        progress("Opening", None)
        unsaved = save_connection(target, read_only) if save and isinstance(target, Connection) else ""
    except BaseException:
        workspace.close()
        raise
    address, place = workspace.store.address, native.location.address
    recent = Recent(target=place, read_only=read_only)
    if isinstance(target, Connection):
        recent = Recent.of(target, read_only)
    # A settings folder that cannot be written is no reason to refuse the memory.
    with suppress(UserError), editing_settings() as settings:
        settings.add_recent(recent)
        if tenants:
            settings.of(place).tenant = workspace.store.tenant
    layout = load_layout(address, workspace.rated.graph)
    if actual == demo_path() and np.isnan(layout.positions).all():
        layout = demo_layout(workspace.rated.graph)
    is_copy = isinstance(target, Path) and actual != target
    remark = _ONLY_A_COPY if is_copy else ""
    file = source_file(copy, workspace.rated.graph) if copy else None
    if file and file.is_followed and read_only:
        file = replace(file, is_followed=False)
    is_followed = file is not None and file.is_followed
    if is_followed:
        remark = "Your corrections go to a copy, and reach the file when you save to it."
    if len(tenants) > 1 and workspace.store.tenant is None and not all_tenants:
        remark += f" All {len(tenants):,} tenants are shown."
    remark = " ".join(filter(None, [remark.strip(), workspace.store.why_read_only, unsaved]))
    return Opened(
        workspace,
        load_settings().of(address),
        layout,
        recent,
        remark,
        copy.imported if copy else None,
        copy.newer if copy and not is_followed else None,
        tenants,
        actual,
        file,
    )
