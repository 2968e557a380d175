"""The pytest plugin of `make test-windows`, which makes up for what Wine lacks."""

import socket

import pytest

_NO_CHAIN_ENGINE = (
    "Wine cannot check a certificate for an IP address, or against an authority outside its own store."
)
BEYOND_WINE = {
    "test_only_the_authorities_of_this_computer_are_trusted": _NO_CHAIN_ENGINE,
    "test_a_flawed_certificate_of_a_trusted_authority_is_refused": _NO_CHAIN_ENGINE,
    "test_a_read_only_file_is_called_so_and_no_copy_is_left": "Wine lets a read-only file be replaced.",
}

# Anthropic's client sets these options where they exist, and Wine refuses them.
for option in ("TCP_KEEPIDLE", "TCP_KEEPINTVL", "TCP_KEEPCNT"):
    delattr(socket, option)


def pytest_collection_modifyitems(items):
    for item in items:
        if reason := BEYOND_WINE.get(item.originalname):
            item.add_marker(pytest.mark.skip(reason=reason))
