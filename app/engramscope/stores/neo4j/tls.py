"""Decides whom to trust over TLS. The probe and the driver share one context, so they cannot disagree."""

import ssl

import truststore

from engramscope.memory.errors import UserError
from engramscope.stores.connection import Connection, WrongAddress

# The small codes are OpenSSL's, the negative ones are from macOS, and the large ones are from Windows.
_OUT_OF_DATE = {9: "is not valid yet", 10: "has expired", -67818: "has expired", 0x800B0101: "is out of date"}
_WRONG_NAME = (62, 64, -67602, 0x800B010F)


def context_for(connection: Connection) -> ssl.SSLContext | None:
    ca_file, security = connection.ca_file, connection.security
    if ca_file and security != "+s":
        raise WrongAddress(
            f"{connection.parts.scheme}:// checks no certificate, so the CA file would be ignored",
            connection.uri_with(f"{connection.protocol}+s"),
        )
    if security != "+s":
        return unchecked_context() if security else None
    if not ca_file:
        # OpenSSL cannot see the keychain of macOS, nor the authorities that Windows fetches on demand.
        context = _client_context(truststore.SSLContext)
        context.set_default_verify_paths()  # This adds those that SSL_CERT_FILE names.
        return context
    context = _client_context()
    try:
        context.load_verify_locations(ca_file)
    except ssl.SSLError:
        raise UserError(f"{ca_file} holds no certificate; choose the CA's file in PEM form.") from None
    except OSError as error:
        raise UserError(f"The CA file {ca_file} cannot be read ({error.strerror}); check the path.") from None
    return context


def unchecked_context() -> ssl.SSLContext:
    context = _client_context()
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


def _client_context(kind: type[ssl.SSLContext] = ssl.SSLContext) -> ssl.SSLContext:
    context = kind(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    return context


def explain_certificate(error: ssl.SSLCertVerificationError, connection: Connection) -> UserError:
    subject = f"The certificate of {connection.server}"
    if error.verify_code in _WRONG_NAME:
        return UserError(f"{subject} is not for {connection.host}; use the host name that it was issued for.")
    if state := _OUT_OF_DATE.get(error.verify_code):
        return UserError(f"{subject} {state}; have it renewed, or check this computer's clock.")
    trusted = connection.ca_file.name if connection.ca_file else "this computer"
    return UserError(
        f"{subject} is not trusted by {trusted} ({error.verify_message}); give the CA file that signed it."
    )
