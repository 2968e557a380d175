"""Logs unexpected errors for a bug report. The log holds no secret, and is never sent anywhere."""

import gc
import logging
import os
import platform
import re
import traceback
from contextlib import closing
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import NamedTuple

from pydantic import SecretStr

from engramscope import __version__
from engramscope.memory.errors import UserError
from engramscope.memory.secrets import masked
from engramscope.memory.wording import encodable
from engramscope.profile.folders import delete, log_folder

LOG_BYTES, OLDER_LOGS = 500_000, 2
_LONGEST_REPORT = 40_000
_SECRET_VARIABLE = re.compile("(PASSWORD|API_KEY|TOKEN|SECRET)$")
_LOOKS_SECRET = re.compile(r"(?<=://)[^/\s]+(?=@)|(?<=Bearer )\S+|(?<=input_value=).*(?=, input_type)")
_HIDDEN = "[hidden]"


class Bug(NamedTuple):
    name: str
    details: str
    log: Path | None
    """This is None if the log could not be written."""

    @property
    def sentence(self) -> str:
        where = f", with the details in {self.log}" if self.log else ""
        return f"Something unexpected went wrong ({self.name}); please report it{where}."


def record_bug(error: BaseException) -> Bug:
    """Logs the error's frames and messages, but never the values of variables."""
    system = f"engramscope {__version__}, Python {platform.python_version()}, {platform.platform()}"
    trace = _without_secrets("".join(traceback.format_exception(error)))
    details = encodable(f"{system}\n{trace[:_LONGEST_REPORT]}")
    try:
        path = log_folder() / "engramscope.log"
        with closing(RotatingFileHandler(path, "a", LOG_BYTES, OLDER_LOGS, "utf-8")) as log:
            log.emit(logging.makeLogRecord({"msg": f"{datetime.now(UTC):%F %T} UTC, {details}"}))
    except (OSError, UserError):
        return Bug(type(error).__name__, details, None)
    return Bug(type(error).__name__, details, path)


def delete_logs() -> None:
    """Deletes every log after an erasure, since a message may quote a fragment that no digest recognises."""
    for path in log_folder().glob("engramscope.log*"):
        delete(path)


def _without_secrets(text: str) -> str:
    # Every password and key in use is a SecretStr, so none has to be registered to be found.
    secrets = {each.get_secret_value() for each in gc.get_objects() if type(each) is SecretStr}
    secrets |= {value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name.upper())}
    spellings = {
        form
        for each in secrets
        for form in (each, repr(each)[1:-1], repr(each.encode(errors="replace"))[2:-1])
    }
    for secret in sorted(filter(None, spellings), key=len, reverse=True):
        text = text.replace(secret, _HIDDEN)
    return masked(_LOOKS_SECRET.sub(_HIDDEN, text))
