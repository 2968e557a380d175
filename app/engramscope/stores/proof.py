"""The proof, made before a transaction ends, that its writes changed only the properties that they name."""

from collections.abc import Collection

from engramscope.memory.errors import UserError
from engramscope.memory.values import Properties, new_values
from engramscope.memory.wording import quoted


class StrayWrite(UserError):
    def __init__(self, key: str, name: str) -> None:
        super().__init__(
            f"This step would also have changed {quoted(name)} of {quoted(key)}, so nothing was written; "
            "please report this as a bug."
        )


def stray_names(before: Properties, after: Properties, named: Collection[str]) -> list[str]:
    return sorted(name for name in new_values(before, after) if name not in named)


def prove_no_stray(key: str, before: Properties, after: Properties, named: Collection[str]) -> None:
    """Both sides hold every property. Raising inside the transaction rolls it back."""
    if stray := stray_names(before, after, named):
        raise StrayWrite(key, stray[0])
