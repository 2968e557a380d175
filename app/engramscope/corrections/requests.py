"""correct_memory's request and result, in EngraMCP's shapes."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from engramscope.memory.errors import UserError
from engramscope.memory.times import parse_time


class CorrectionRequest(BaseModel, frozen=True, extra="forbid"):
    """A `withhold` or `dry_run` beside the payload is refused, rather than ignored."""

    target_id: str = ""
    action: str
    payload: dict[str, Any] | None = None


class CorrectionResult(BaseModel, frozen=True):
    target_id: str
    action: str
    status: Literal["applied", "rejected", "not_found", "preview"]
    error_code: str | None = None
    message: str | None = None
    details: dict[str, Any] = Field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return self.status in ("applied", "preview")


class Rejected(UserError):
    """A correction that cannot be made, with the `error_code` that its result carries."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


NotBlank = AfterValidator(_not_blank)
REASON_LIMIT, NOTE_LIMIT, CONTENT_LIMIT = 2048, 4096, 65536
Reason = Annotated[str, Field(max_length=REASON_LIMIT), NotBlank]
Name = Annotated[str, Field(max_length=1024), NotBlank]


def _iso_time(text: str) -> str:
    if not parse_time(text):
        raise ValueError("must be an ISO time such as 2026-04-13T09:00Z")
    return text


IsoTime = Annotated[str, AfterValidator(_iso_time)]


class ActionPayload(BaseModel, defer_build=True):
    # A misspelt "withhold" must not pass as a plain retraction. A length limit also makes pydantic check
    # that a string is valid Unicode, which the stores need.
    model_config = ConfigDict(extra="forbid", frozen=True, str_max_length=CONTENT_LIMIT)

    reason: Reason | None = None

    def other_ids(self) -> list[str]:
        """Lists the nodes that the action reads besides its target."""
        return []


class Reasoned(ActionPayload):
    reason: Reason


class Paired(ActionPayload):
    other_id: str

    def other_ids(self) -> list[str]:
        return [self.other_id]


def explain_invalid(error: ValidationError, subject: str) -> str:
    first = error.errors()[0]
    name = ".".join(map(str, first["loc"]))
    if first["type"] == "missing":
        return f"{subject} needs `{name}`."
    if first["type"] == "extra_forbidden":
        return f"{subject} does not take `{name}`."
    problem = first["msg"].removeprefix("Value error, ")
    where = f"`{name}` is not valid" if name else "it is not valid"
    return f"{subject} was refused because {where}: {problem[0].lower()}{problem[1:]}."
