"""Makes a provider from the settings and the environment. With nothing set up there is none."""

import os
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlsplit

from pydantic import SecretStr

from engramscope.llm.providers.contract import Endpoint, Provider
from engramscope.memory.errors import UserError
from engramscope.profile import passwords
from engramscope.profile.settings import ModelChoice

SMALLEST_CONTEXT = 2048
LOCAL_CONTEXT = 4096
"""This context is assumed for any server but a vendor's own. Ollama has it, and silently drops the rest."""


class Vendor(NamedTuple):
    title: str
    address: str
    address_variable: str
    key_variable: str
    max_context: int


VENDORS = {
    "openai": Vendor(
        "OpenAI-compatible", "https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY", 128_000
    ),
    "anthropic": Vendor(
        "Anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", 200_000
    ),
}


def endpoint_of(choice: ModelChoice) -> Endpoint:
    """Checks the choice and returns its endpoint without a key, so it never waits for the keyring."""
    vendor = VENDORS.get(choice.provider)
    if vendor is None or not choice.name.strip():
        raise UserError("No model is set up; name a provider (openai or anthropic) and a model.")
    address = (
        (os.environ.get(vendor.address_variable) or choice.address or vendor.address).strip().rstrip("/")
    )
    if not _is_web_address(address):
        raise UserError("The model's address is not valid; give one such as http://localhost:11434/v1.")
    is_vendors_own = address == vendor.address
    max_context = choice.max_context or (vendor.max_context if is_vendors_own else LOCAL_CONTEXT)
    if max_context < SMALLEST_CONTEXT:
        raise UserError(f"The context size is too small to work with; give at least {SMALLEST_CONTEXT:,}.")
    takes_environment = is_vendors_own or bool(os.environ.get(vendor.address_variable))
    return Endpoint(
        choice.provider, choice.name.strip(), address, max_context, is_vendors_own, takes_environment
    )


def key_account(endpoint: Endpoint) -> str:
    return f"model {endpoint.address}"


def provider_for(choice: ModelChoice) -> Provider:
    endpoint, vendor = endpoint_of(choice), VENDORS[choice.provider]
    # The environment's key belongs to the environment's server, and goes to no other.
    given = os.environ.get(vendor.key_variable, "").strip() if endpoint.takes_environment else ""
    key = SecretStr(given) if given else passwords.fetch(key_account(endpoint))
    if key is None and endpoint.is_vendors_own:
        raise UserError(f"{endpoint.host} needs an API key; set {vendor.key_variable}, or save one.")
    if key and not (key.get_secret_value().isascii() and key.get_secret_value().isprintable()):
        raise UserError("The API key holds characters that no key has; copy it again.")
    return provider_at(replace(endpoint, key=key))


def provider_at(endpoint: Endpoint) -> Provider:
    try:
        if endpoint.provider == "anthropic":
            from engramscope.llm.providers.anthropic_provider import AnthropicProvider

            return AnthropicProvider(endpoint)
        from engramscope.llm.providers.openai_provider import OpenAIProvider

        return OpenAIProvider(endpoint)
    except ModuleNotFoundError:
        raise UserError(
            f"The {endpoint.provider} package is not installed; install engramscope[models] to get it."
        ) from None


def _is_web_address(address: str) -> bool:
    """Accepts an http or https address with no login in it, since the address is kept in the settings."""
    try:
        parts = urlsplit(address)
        is_plain = "@" not in parts.netloc and address.isprintable() and " " not in address
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and is_plain
    except ValueError:
        return False
