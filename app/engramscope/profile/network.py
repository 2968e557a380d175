"""Recognises addresses on this computer, and keeps requests to them away from proxies."""

import ipaddress
import socket
import ssl
from typing import Any
from urllib.parse import urlsplit


def is_on_this_computer(url: str) -> bool:
    """Tells whether the URL leads to this computer. So does 0.0.0.0, which servers often print."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        # The system also takes short forms, such as 127.1.
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return host == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def http_options(url: str) -> dict[str, Any]:
    """Returns the httpx options that bypass any proxy if the URL is on this computer."""
    if not is_on_this_computer(url):
        return {}
    # Without the environment, httpx would also ignore the authorities that SSL_CERT_FILE names.
    # Loading them is slow, and plain http needs none. The empty context trusts nobody.
    is_tls = urlsplit(url).scheme == "https"
    trust = ssl.create_default_context() if is_tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return {"trust_env": False, "verify": trust}
