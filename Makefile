# Each target installs what it needs, then runs plain commands that also work without make.
PYTHON ?= python3
BIN := .venv/bin

# Debian packages. PyBullet has no wheel for most machines, so it needs a compiler.
RUN_PACKAGES := build-essential python3-dev python3-venv libgomp1 libegl1 libgl1 libgl1-mesa-dri libx11-6 libxext6
TEST_PACKAGES := gcc-avr avr-libc libsimavr-dev xdotool xvfb blender python3-numpy chromium libgles2 libglib2.0-bin

SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
define install_packages
	@command -v apt-get >/dev/null || exit 0; missing=; \
	for name in $(1); do dpkg-query -Wf '$${Status}' $$name 2>/dev/null | grep -q 'ok installed' || missing="$$missing $$name"; done; \
	[ -z "$$missing" ] || { echo "Installing system packages:$$missing"; $(SUDO) apt-get update -qq && \
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $$missing >/dev/null; }
endef

define install_python
	$(call install_packages,$(RUN_PACKAGES))
	@[ -x $(BIN)/pip ] || $(PYTHON) -m venv .venv
	@$(BIN)/python install/packages.py $(1)
	@touch .venv/installed $@
endef

.PHONY: demo test lint pytest wheel bench

demo: .venv/installed
	$(BIN)/glovesim demo

test: lint pytest

lint: .venv/installed-test node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# With worksteal, a file's tests mostly stay in one process, so that its fixtures are made once.
pytest: .venv/installed-test node_modules/installed
	$(call install_packages,$(TEST_PACKAGES))
	$(BIN)/pytest -q -n 2 --dist worksteal

wheel: .venv/installed-test
	PYTHONPATH=. $(BIN)/python .ci/try_wheel.py

bench: .venv/installed-test .venv/installed-bench node_modules/installed
	$(call install_packages,$(TEST_PACKAGES))
	$(BIN)/python -m benchmarks $(ONLY)

.venv/installed: pyproject.toml
	$(call install_python)

.venv/installed-%: pyproject.toml
	$(call install_python,$*)

# Node is only for checking the browser's page, and for the WebXR emulator. package.json pins exact versions.
# It waits for the Python packages, since two runs of apt-get cannot overlap.
node_modules/installed: package.json | .venv/installed-test
	$(call install_packages,$(if $(shell command -v npm),,npm))
	@echo "Installing the page's tools into node_modules"
	@npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@
