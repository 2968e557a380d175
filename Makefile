PYTHON ?= python3
BIN := .venv/bin
CURRENT_NEO4J := 2026.08.1

.PHONY: run test lint neo4j test-neo4j-current screenshots lock

run: .venv/installed
	@sh packaging/system-packages.sh window
	$(BIN)/engramscope $(or $(TARGET),--demo)

test: lint
	@sh packaging/system-packages.sh window tests
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

neo4j: .venv/installed
	@sh packaging/system-packages.sh tests
	@$(BIN)/python -m tests.support.neo4j_server

test-neo4j-current: .venv/installed
	@sh packaging/system-packages.sh window tests
	jdk="$$(sh packaging/find-jdk.sh 21)" && JAVA_HOME="$$jdk" TEST_NEO4J_VERSION=$(CURRENT_NEO4J) \
		$(BIN)/pytest tests/stores tests/workspace -k neo4j

screenshots: .venv/installed
	$(BIN)/python packaging/screenshots.py docs/images

# Needs uv. The lock holds versions only, for every platform.
lock:
	uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file packaging/requirements.lock

.venv/installed: pyproject.toml packaging/requirements.lock
	@sh packaging/make-venv.sh $(PYTHON)
	touch $@
