"""A keyring that lasts for one test."""

import threading

from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked, PasswordDeleteError


class MemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        super().__init__()
        self.passwords = {}
        self.is_locked = False
        self.threads = set()
        """Those that have called it."""

    def get_password(self, service, username):
        return self._unlocked().get((service, username))

    def set_password(self, service, username, password):
        self._unlocked()[service, username] = password

    def delete_password(self, service, username):
        if self._unlocked().pop((service, username), None) is None:
            raise PasswordDeleteError

    def _unlocked(self):
        self.threads.add(threading.current_thread())
        if self.is_locked:
            raise KeyringLocked
        return self.passwords
