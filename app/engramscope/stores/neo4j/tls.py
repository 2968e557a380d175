"""Whom to trust over TLS. The probe and the driver share one context, so they cannot disagree."""

import ssl

from engramscope.memory.errors import UserError
from engramscope.stores.connection import Connection, WrongAddress

# OpenSSL's X509_V_ERR codes.
_OUT_OF_DATE = {9: "is not valid yet", 10: "has expired"}
_WRONG_NAME = (62, 64)


def context_for(connection: Connection) -> ssl.SSLContext | None:
    ca_file, security = connection.ca_file, connection.security
    if ca_file and security != "+s":
        raise WrongAddress(
            f"{connection.parts.scheme}:// checks no certificate, so the CA file would be ignored",
            connection.uri_with(f"{connection.protocol}+s"),
        )
    if security != "+s":
        return unchecked_context() if security else None
    context = _client_context()
    if not ca_file:
        context.load_default_certs()
        return context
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


def _client_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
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
