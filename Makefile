PYTHON ?= python3
DOCKER ?= docker
IMAGE ?= irostereo
BIN := .venv/bin
# TIRA's machines are linux/amd64. An empty PLATFORM builds for this machine.
MACHINE := $(shell uname -m)
PLATFORM ?= $(if $(filter x86_64 amd64,$(MACHINE)),,linux/amd64)
BUILD = $(DOCKER) build $(addprefix --platform ,$(PLATFORM))

.PHONY: predict test lint bench gpu-check submission docker docker-cpu docker-test

predict: .venv/.installed
	$(BIN)/python predict.py -i tests/sample -o out
	$(BIN)/python predict.py -i tests/timelines/everyday.csv --scores out/everyday.csv

test: .venv/.installed-dev
	$(BIN)/python -m pytest -p tests.without_gensim

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# DATA is a PAN language folder with its truth.txt; docs/speed.md lists the PARTS and OPTIONS.
bench: .venv/.installed-dev
	@test -n "$(DATA)" || { echo "usage: make bench DATA=pan22-irony/en [PARTS='peers features'] [OPTIONS=...]" >&2; exit 2; }
	DOCKER="$(DOCKER)" $(BIN)/python -m benchmarks.speed "$(DATA)" $(PARTS) $(OPTIONS)

gpu-check: .venv/.installed-dev
	$(BIN)/python -m benchmarks.gpu

.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

# Stages MODEL as the image's default model; without MODEL, takes the staged copy away.
submission:
	@sh docker/stage-model.sh "$(MODEL)"

docker: submission
	$(BUILD) --tag $(IMAGE) .

docker-cpu: submission
	$(BUILD) --build-arg TORCH_INDEX_URL=https://download.pytorch.org/whl/cpu --tag $(IMAGE) .

# Tests the image that was built last, so that it can be the one you submit.
docker-test:
	@$(DOCKER) image inspect $(IMAGE) >/dev/null 2>&1 || $(MAKE) docker-cpu
	DOCKER="$(DOCKER)" IMAGE="$(IMAGE)" sh docker/test.sh
