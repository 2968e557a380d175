"""Prints results, shows progress and asks questions on a terminal."""

import errno
import getpass
import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from engramscope.cli.options import chosen_tenant
from engramscope.memory.progress import Progress, silent
from engramscope.memory.secrets import masked

if TYPE_CHECKING:
    from engramscope.analysis.rated import RatedGraph
    from engramscope.workspace.connecting.targets import Target
    from engramscope.workspace.large import Choice
    from engramscope.workspace.workspace import Workspace

T = TypeVar("T")
_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")
_DRIVES_A_TERMINAL = re.compile(r"(?!\t|\r?\n)[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Replaces control characters by spaces, so that remembered text cannot drive the terminal."""
    return text.translate(_CONTROLS)


class Terminal(io.TextIOWrapper):
    """Standard output on a terminal, where even a dump or an export must not hold an escape sequence.

    Control characters are spelled as in JSON, so that JSON still means the same.
    """

    def write(self, text: str) -> int:
        super().write(_DRIVES_A_TERMINAL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))
        return len(text)


def write_or_exit(text: str = "") -> None:
    """Flushes the output. A reader such as `head` may have closed it, which Windows calls EINVAL."""
    try:
        print(end=text, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        is_closed = error.errno in (errno.EPIPE, errno.EINVAL)
        sys.exit(1 if is_closed else f"The output cannot be written: {error.strerror}.")


def say(line: str) -> None:
    print(printable(masked(line)))


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


def print_result(value: object, lines: Iterable[str], *, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        for line in lines:
            say(line)


def say_aside(line: str) -> None:
    """Prints to standard error, so that standard output can be JSON or a table."""
    print(printable(masked(line)), file=sys.stderr)


def can_ask() -> bool:
    """Tells whether somebody can type into standard input."""
    if sys.platform == "win32" and sys.stdin is sys.__stdin__:
        import ctypes
        import msvcrt

        # Windows calls NUL a terminal too, and `getpass` would then wait at the console for ever.
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stdin.fileno()))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    return sys.stdin.isatty()


def ask(question: str) -> str:
    """Returns the answer in lower case. Without a terminal, it asks nothing and returns nothing."""
    if not can_ask():
        return ""
    sys.stdout.flush()
    print(question, end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower()


def agrees(question: str) -> bool:
    return ask(f"{question} [y/N]") in ("y", "yes")


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import console, progress

    columns = (progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
    display = progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    )
    task = display.add_task("")

    def report(stage: str, fraction: float | None) -> None:
        # The display starts at the first report, so that it does not draw over a password prompt.
        display.start()
        display.update(task, description=printable(stage), total=1, completed=fraction or 0)

    try:
        yield report
    finally:
        if display.live.is_started:
            display.stop()


def with_login(target: str, use: Callable[["Target"], T]) -> T:
    """Calls `use` on the target. On a terminal, it asks for a password if a missing or saved one fails."""
    from pydantic import SecretStr

    from engramscope.stores.connection import DEFAULT_USER, Connection, NoPassword, WrongPassword
    from engramscope.workspace.connecting.targets import resolve

    found = resolve(target)
    try:
        return use(found)
    except WrongPassword as refusal:
        if not isinstance(found, Connection) or found.password or not can_ask():
            raise
        if not isinstance(refusal, NoPassword):
            say_aside(f"With the saved password: {refusal}")
    user = found.user or DEFAULT_USER
    password = SecretStr(getpass.getpass(f"Password for {user} at {found.server}: "))
    return use(found.model_copy(update={"user": user, "password": password}))


def open_workspace(target: str, *, read_only: bool = True, author: str | None = None) -> "Workspace":
    from engramscope.workspace.workspace import Workspace

    tenant = chosen_tenant.get()
    return with_login(
        target, lambda found: Workspace.open(found, read_only=read_only, author=author, tenant=tenant)
    )


def load(target: str, part: "Choice | None" = None) -> "RatedGraph":
    """Loads the whole memory, or only `part` if the database is too large for that."""
    from engramscope.workspace.contents import load_memory

    with open_workspace(target) as workspace, terminal_progress() as progress:
        return load_memory(workspace, progress, part)
