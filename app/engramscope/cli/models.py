"""The options that choose a language model."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from engramscope.llm.asker import Asker

Provider = Annotated[
    Literal["openai", "anthropic"] | None,
    typer.Option(help="openai also covers Ollama and llama.cpp. Default: the one set up in the window."),
]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="Default: the one set up in the window.")]
MaxContext = Annotated[int | None, typer.Option(metavar="TOKENS", help="The model's context size.")]


def asker_from(provider: str | None, model: str | None, max_context: int | None) -> "Asker":
    from engramscope.llm.asker import Asker
    from engramscope.llm.setup import provider_for
    from engramscope.profile.settings import ModelChoice, load_settings

    saved = load_settings().model
    choice = saved if provider in (None, saved.provider) else ModelChoice(provider=provider)
    given = {name: value for name, value in (("name", model), ("max_context", max_context)) if value}
    return Asker(provider_for(choice.model_copy(update=given)))
