"""Checks a server's address and a dataset's name, and finds the key that belongs to the server."""

import os
import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from pydantic import SecretStr

from engramscope.memory.errors import UserError
from engramscope.profile import passwords
from engramscope.profile.network import is_on_this_computer

KEY_VARIABLE = "COGNEE_API_KEY"
_USUAL_PORTS = {"http": 80, "https": 443}
_keys_until_exit: dict[str, SecretStr] = {}


@dataclass(frozen=True)
class Server:
    url: str
    """The address is normalised, because a saved key is bound to it."""

    @classmethod
    def at(cls, typed: str) -> Self:
        # The address is never quoted back, since it may hold a secret.
        unusable = UserError("That is no Cognee address; give one such as http://localhost:8000.")
        try:
            parts = urlsplit(typed.strip())
            port = parts.port
        except ValueError:
            raise unusable from None
        if (
            parts.scheme not in _USUAL_PORTS
            or not parts.hostname
            or re.search(r"[\s\x00-\x1f]", typed.strip())
        ):
            raise unusable
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise UserError(f"A Cognee address takes no login or query; put the key in {KEY_VARIABLE}.")
        host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
        netloc = host if port in (None, _USUAL_PORTS[parts.scheme]) else f"{host}:{port}"
        return cls(f"{parts.scheme}://{netloc}{re.sub(r'(/api(/v1)?)?/*$', '', parts.path)}")

    @property
    def name(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def caution(self) -> str:
        if self.url.startswith("https:") or is_on_this_computer(self.url):
            return ""
        return f"The key and the claims travel to {self.name} unencrypted; use https if it offers that."

    def key(self) -> SecretStr | None:
        """Returns the key that was typed, else the environment's, else the keyring's, which may block."""
        if typed := _keys_until_exit.get(self.url):
            return typed
        from_environment = os.environ.get(KEY_VARIABLE, "").strip()
        return SecretStr(from_environment) if from_environment else passwords.fetch(self._account)

    def keep_key(self, key: SecretStr, *, in_keyring: bool) -> None:
        """Keeps the key until the program ends. Without `in_keyring`, any saved key is discarded."""
        _keys_until_exit[self.url] = key
        if in_keyring:
            passwords.keep(self._account, key, "key")
        else:
            passwords.discard(self._account, "key")

    @property
    def _account(self) -> str:
        return f"cognee {self.url}"


def checked_dataset_name(name: str) -> str:
    """Refuses a bad name here, because Cognee would create an empty dataset before it failed."""
    if not name or not name.isprintable() or re.search(r"[\s.]", name):
        raise UserError("Cognee needs a dataset name without spaces or dots; use one such as team_memory.")
    return name
