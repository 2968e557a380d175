"""Keeps passwords and API keys in the system keyring, each under an account name of the caller's choosing.

Any call may block on an unlock prompt, so none is for the UI thread. Backends raise whatever their platform
does, which is why every exception is caught, and none is quoted.
"""

from contextlib import suppress
from typing import TYPE_CHECKING

from pydantic import SecretStr

from engramscope.memory.errors import UserError

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "engramscope"


def has_keyring() -> bool:
    return _keyring() is not None


def no_keyring(what: str = "password") -> str:
    return f"This computer has no keyring, so the {what} is not saved and will be asked for each time."


def fetch(account: str) -> SecretStr | None:
    """Returns the secret or None. A missing or locked keyring gives None too, so that the caller asks."""
    with suppress(Exception):
        if (keyring := _keyring()) and (found := keyring.get_password(SERVICE, account)):
            return SecretStr(found)
    return None


def keep(account: str, secret: SecretStr, what: str = "password") -> None:
    if not (keyring := _keyring()):
        raise UserError(no_keyring(what))
    try:
        keyring.set_password(SERVICE, account, secret.get_secret_value())
    except Exception:
        raise UserError(f"The keyring did not take the {what}; unlock it, and save again.") from None


def discard(account: str, what: str = "password") -> None:
    try:
        if (keyring := _keyring()) and keyring.get_password(SERVICE, account):
            keyring.delete_password(SERVICE, account)
    except Exception:
        raise UserError(f"The keyring did not delete the {what}; unlock it, and try again.") from None


def _keyring() -> "KeyringBackend | None":
    import keyring

    with suppress(Exception):
        chosen = keyring.get_keyring()
        # Below priority 1 are the stand-ins that keep nothing, and those that keep plain files.
        return next((each for each in getattr(chosen, "backends", [chosen]) if each.priority >= 1), None)
    return None
