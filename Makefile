PYTHON ?= python3
BIN := .venv/bin
CURRENT_NEO4J := 2026.08.1
COGNEE := 1.6.6
ENGINES := graphiti-core/0.31.2 mcp-neo4j-memory/0.4.5 neo4j-agent-memory/0.8.0
MEMORY_SERVER := 2026.8.31
WHEELS_FOR := x86_64-pc-windows-msvc aarch64-apple-darwin x86_64-apple-darwin
OLDEST_MACOS := 14.0
VIRTUAL_SCREEN := xvfb-run --auto-servernum --server-args "-screen 0 2600x1500x24 -nolisten tcp"

.PHONY: run test pytest test-long test-quick lint check-wheel bundle neo4j test-neo4j-current test-cognee test-engines test-meaning test-windows bench screenshots lock

run: .venv/installed
	@sh packaging/system-packages.sh window
	$(BIN)/engramscope $(or $(TARGET),--demo)

# At the lowest priority, mypy uses the moments in which the tests wait for a timer or the disk.
test: .venv/installed
	@sh packaging/system-packages.sh window tests
	@$(MAKE) --no-print-directory --jobs 3 pytest lint check-wheel NICE="nice -n 19"

# Many tests start the program. Where PYTHONDONTWRITEBYTECODE is set, each would compile it afresh.
# Idle BLAS threads would spin in each of them.
pytest: .venv/installed
	$(BIN)/python -m compileall -q app
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup $(if $(TEST_LONG),,-m "not long")

test-long: .venv/installed
	@sh packaging/system-packages.sh window tests
	@TEST_LONG=1 $(MAKE) --no-print-directory pytest

test-quick: lint
	@sh packaging/system-packages.sh window
	$(BIN)/pytest --numprocesses 2 -m "not server and not slow and not long"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(NICE) $(BIN)/mypy
	$(BIN)/lint-imports

check-wheel: .venv/installed
	@sh packaging/system-packages.sh window
	$(BIN)/python packaging/check_wheel.py

bundle: .venv/installed
	@sh packaging/system-packages.sh window bundle
	$(BIN)/python packaging/build_bundle.py

neo4j: .venv/installed
	@sh packaging/system-packages.sh tests
	@$(BIN)/python -m tests.support.neo4j_server

test-neo4j-current: .venv/installed
	@sh packaging/system-packages.sh window tests
	jdk="$$(sh packaging/find-jdk.sh 21)" && JAVA_HOME="$$jdk" TEST_LONG=1 TEST_NEO4J_VERSION=$(CURRENT_NEO4J) \
		$(BIN)/pytest tests/stores tests/operations tests/workspace -k neo4j

test-cognee: .venv/installed build/cognee-venv/installed-$(COGNEE)
	$(BIN)/pytest tests/agents/cognee/on_real_server.py

# Cognee pins packages that engramscope also needs, so it gets an environment of its own.
build/cognee-venv/installed-$(COGNEE): | .venv/installed
	@echo "Installing Cognee $(COGNEE) into $(@D); it takes 1.3 GB and a few minutes."
	[ -x $(@D)/bin/pip ] || $(BIN)/python -m venv $(@D)
	$(@D)/bin/pip install --quiet cognee==$(COGNEE)
	touch $@

test-meaning: build/meaning-venv/installed
	@sh packaging/system-packages.sh window
	build/meaning-venv/bin/pytest tests/findings/with_real_models.py

# PyTorch takes gigabytes, so the extra gets an environment of its own and stays out of the lock.
build/meaning-venv/installed: pyproject.toml | .venv/installed
	@echo "Installing the meaning extra into $(@D); it takes about 6 GB and a few minutes."
	[ -x $(@D)/bin/pip ] || $(BIN)/python -m venv $(@D)
	$(@D)/bin/pip install --quiet --editable ".[meaning,models,dev]"
	touch $@

test-engines: .venv/installed $(ENGINES:%=build/engines/%) build/server-memory/installed-$(MEMORY_SERVER)
	@sh packaging/system-packages.sh window tests
	$(BIN)/pytest tests/engines/on_real_engines.py tests/engines/on_real_users.py tests/engines/erasing_on_real_engines.py
	$(BIN)/pytest tests/engines/on_real_memory_server.py

build/server-memory/installed-$(MEMORY_SERVER):
	@command -v npm >/dev/null || { echo "The reference memory server needs Node.js and npm." >&2; exit 1; }
	mkdir -p $(@D)
	npm install --silent --ignore-scripts --prefix $(@D) @modelcontextprotocol/server-memory@$(MEMORY_SERVER)
	touch $@

# Each engine gets an environment of its own. Graphiti imports httpx without requiring it.
build/engines/%: | .venv/installed
	[ -x $(@D)/bin/pip ] || $(BIN)/python -m venv $(@D)
	$(@D)/bin/pip install --quiet $(*D)==$(*F) httpx
	touch $@

# ONLY="tests/wiki -k safety" runs just those.
test-windows: .venv/installed
	@sh packaging/system-packages.sh window wine
	@$(MAKE) --no-print-directory build/windows/installed
	bash packaging/test-windows.sh build/windows $(ONLY)

build/windows/installed: packaging/requirements.lock packaging/install-windows.sh
	sh packaging/install-windows.sh $(@D)
	touch $@

# ONLY="drawing layout" runs just those.
bench: .venv/installed
	@sh packaging/system-packages.sh window tests bench
	$(VIRTUAL_SCREEN) $(BIN)/python -m benchmarks $(ONLY)

screenshots: .venv/installed
	@sh packaging/system-packages.sh window bench
	PYTHONPATH=. $(VIRTUAL_SCREEN) $(BIN)/python packaging/screenshots.py docs/images

# Needs uv. The lock holds versions only, for every platform. Windows and macOS must need no compiler for them.
lock:
	uv pip compile --quiet pyproject.toml --extra models --extra bundle --extra dev --universal \
		--python-version 3.11 --no-header --no-annotate --output-file packaging/requirements.lock
	for system in $(WHEELS_FOR); do for python in 3.11 3.12 3.13; do \
		MACOSX_DEPLOYMENT_TARGET=$(OLDEST_MACOS) uv pip compile --quiet packaging/requirements.lock --only-binary :all: \
			--python-platform $$system --python-version $$python >/dev/null || exit 1; \
	done; done

.venv/installed: pyproject.toml packaging/requirements.lock
	@sh packaging/make-venv.sh $(PYTHON)
	touch $@
