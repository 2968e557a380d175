"""The real Cognee on loopback, with a temporary store, a stand-in model, and no reason to call out."""

import os
import secrets
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from tests.support.stand_in_model import DIMENSIONS, StandInModel

ENVIRONMENT = Path(__file__).parents[2] / "build" / "cognee-venv"
USER = "test@example.com"
START_SECONDS = 240


@contextmanager
def real_cognee(folder):
    """Gives its address and a key."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    url, password, log = f"http://127.0.0.1:{port}", secrets.token_hex(12), folder / "cognee.log"
    command = [ENVIRONMENT / "bin/python", "-m", "uvicorn", "cognee.api.client:app"]
    with StandInModel() as model, log.open("wb") as output:
        process = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)],
            cwd=folder,
            env=_settings(folder, model.url, password),
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        try:
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as http:
                _wait_for(process, http, log)
                key = _new_key(http, password)
            yield url, key
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()


def _wait_for(process, http, log):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if http.get("/health").is_success:
                return
        time.sleep(0.5)
    raise RuntimeError(f"Cognee did not start:\n{log.read_text('utf-8', errors='replace')[-3000:]}")


def _new_key(http, password):
    login = http.post("/api/v1/auth/login", data={"username": USER, "password": password})
    headers = {"Authorization": f"Bearer {login.raise_for_status().json()['access_token']}"}
    made = http.post("/api/v1/auth/api-keys", json={"name": "tests"}, headers=headers)
    return made.raise_for_status().json()["key"]


def _settings(folder, model_url, password):
    (tokenizers,) = ENVIRONMENT.glob("lib/python*/site-packages/litellm/litellm_core_utils/tokenizers")
    folders = ("DATA_ROOT_DIRECTORY", "SYSTEM_ROOT_DIRECTORY", "CACHE_ROOT_DIRECTORY", "COGNEE_LOGS_DIR")
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        **{name: str(folder / name.lower()) for name in folders},
        "PYTHON_DOTENV_DISABLED": "1",
        "TELEMETRY_DISABLED": "1",
        "RUNTIME__DLTHUB_TELEMETRY": "false",
        "HF_HUB_OFFLINE": "1",
        "ALLOW_HTTP_REQUESTS": "false",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        "TIKTOKEN_CACHE_DIR": str(tokenizers),
        "GRAPH_EXTRACTOR": "llm",
        "GLINER_AUTO_INSTALL": "false",
        "LLM_PROVIDER": "openai",
        "LLM_MODEL": "openai/gpt-4o-mini",
        "LLM_ENDPOINT": f"{model_url}/v1",
        "LLM_API_KEY": "unused",
        "EMBEDDING_PROVIDER": "openai",
        "EMBEDDING_MODEL": "openai/text-embedding-3-small",
        "EMBEDDING_DIMENSIONS": str(DIMENSIONS),
        "EMBEDDING_ENDPOINT": f"{model_url}/v1",
        "EMBEDDING_API_KEY": "unused",
        "DEFAULT_USER_EMAIL": USER,
        "DEFAULT_USER_PASSWORD": password,
    }
