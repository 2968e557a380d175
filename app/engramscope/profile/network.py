"""Which addresses are on this computer, and how to reach them without a detour."""

import ipaddress
import socket
import ssl
from typing import Any
from urllib.parse import urlsplit


def is_on_this_computer(url: str) -> bool:
    """Servers often print 0.0.0.0 as their address, and that leads here too."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        # The system also takes short forms, such as 127.1.
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return host == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def http_options(url: str) -> dict[str, Any]:
    """Keeps an httpx client from sending a proxy what is meant for this computer."""
    if not is_on_this_computer(url):
        return {}
    # Without the environment, httpx would also ignore the authorities that SSL_CERT_FILE names.
    # Loading them is slow, and plain http needs none. The empty context trusts nobody.
    is_tls = urlsplit(url).scheme == "https"
    trust = ssl.create_default_context() if is_tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return {"trust_env": False, "verify": trust}
