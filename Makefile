PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install web demo test test-web chaos simulate test-interop test-nebula record-nebula bench lint generate lock clean

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

web:
	@scripts/build-web

# Without nats-server the demo falls back to the in-process bus; the tests need the real one.
# Without Node.js it runs too, and its page says what is missing.
demo: install
	@scripts/ensure-nats || true
	@scripts/build-web || true
	$(BIN)/lineage-mesh demo $(ARGS)

test: install
	@scripts/ensure-nats
	@scripts/ensure-prometheus
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

# ESLint, tsc, and the page in real Chromium against the demo.
test-web: install web
	@scripts/ensure-nats
	@scripts/ensure-web
	@scripts/ensure-chromium
	cd web && npm run --silent lint && npx --no-install tsc && npm run --silent e2e -- $(ARGS)

# Real processes under load go through each fault. The files run side by side, as they mostly wait.
chaos: install
	@scripts/ensure-nats
	$(BIN)/pytest tests/chaos --numprocesses 3 --dist loadfile $(ARGS)

simulate: install
	$(BIN)/python -m tests.simulation $(ARGS)

# Real dbt, Kafka, Spark, Hive and Iceberg, fetched into .tools/.
# Jars are fetched here, so that no test times out on them.
test-interop: install .tools/dbt/.installed
	@scripts/ensure-java
	@for jars in kafka spark openlineage-java hive-2 hive-3 hive-4 iceberg; do \
		scripts/maven-classpath $$jars >/dev/null || exit; done
	$(BIN)/pytest tests/interop $(ARGS)

# dbt pins libraries that we use too, so it has an environment of its own.
.tools/dbt/.installed: tests/interop/dbt-requirements.txt
	$(PYTHON) -m venv .tools/dbt
	.tools/dbt/bin/pip install --quiet --requirement $<
	touch $@

# Both need NEBULA=nebula://USER:PASSWORD@HOST:PORT, where they create and drop spaces named lineage_test_*.
test-nebula record-nebula: export LINEAGE_MESH_TEST_NEBULA = $(or $(NEBULA),$(error pass NEBULA=nebula://USER:PASSWORD@HOST:PORT))

test-nebula: install
	@scripts/ensure-nats
	$(BIN)/pytest --timeout 900 \
		tests/nebula tests/graph tests/mesh tests/analyses tests/tasks tests/history tests/traces $(ARGS)

record-nebula: install
	$(BIN)/python -m tests.nebula.recording

bench: install
	@scripts/ensure-nats
	$(BIN)/python -m benchmarks $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code
	scripts/generate --check

generate: install
	scripts/generate

# Needs uv. The lock holds names and versions only.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml --output-file requirements.lock

clean:
	rm -rf .venv .tools dist web/node_modules lineage_mesh/web/static
