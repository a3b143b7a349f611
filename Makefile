PYTHON ?= python3
ROOT ?= ./scans
BIN = .venv/bin
LOWEST = .venv-lowest

LANGUAGES = $(addprefix tesseract-ocr-,eng deu fra spa por ita swe dan fin pol ces slk hun ron tur hrv lit kor rus ara heb)
TEST_TOOLS = tesseract-ocr poppler-utils chromium libatomic1 systemd acl bindfs fuse3 samba smbclient

# Installs those of the given Debian packages that are missing; fails if that is not possible here.
define apt_install
missing=$$(for name in $(1); do dpkg-query -Wf '$${Status}' $$name 2>/dev/null | grep -q 'ok installed' || echo $$name; done); \
[ -z "$$missing" ] || { \
	command -v apt-get >/dev/null && echo Installing $$missing && \
	as_root=$$([ "$$(id -u)" = 0 ] || echo sudo) && \
	{ $$as_root apt-get update -qq || true; } && \
	$$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$missing >/dev/null; }
endef

.PHONY: run test test-lowest lint schema languages

run: .venv/.run languages
	@[ -e sample.pdf ] || $(BIN)/scanfold sample sample.pdf
	@printf '\nDrop scans into %s/inbox. No scan at hand? In another terminal:\n\n' '$(ROOT)'
	@printf '    cp sample.pdf %s/inbox/\n\n' '$(ROOT)'
	@printf 'It comes out searchable in %s/processed. To search and check in a browser, open:\n\n' '$(ROOT)'
	@printf '    %s/desk/Open.html\n\nStop with Ctrl-C.\n\n' "$$(realpath -m '$(ROOT)')"
	@exec $(BIN)/scanfold run '$(ROOT)'

test: .venv/.dev languages
	@$(call apt_install,$(TEST_TOOLS)) || echo 'Could not install $(TEST_TOOLS). Tests that need them are skipped.'
	@$(BIN)/python -m compileall -q daemon # once, and not in each of the processes that the tests start
	$(BIN)/pytest -q -n auto --dist worksteal

test-lowest: $(LOWEST)/.dev languages
	@$(call apt_install,$(TEST_TOOLS)) || echo 'Could not install $(TEST_TOOLS). Tests that need them are skipped.'
	$(LOWEST)/bin/pytest -q -n auto --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

schema: .venv/.run
	$(BIN)/python -c 'from scanfold.report import schema; print(schema())' > docs/report.schema.json

languages:
	@$(call apt_install,$(LANGUAGES)) || printf '%s\n' \
		"Could not install Tesseract's language data; going on without what is missing." \
		"Latin, Chinese and Japanese are still read, Latin more slowly." \
		"Korean, Cyrillic, Arabic and Hebrew pages get the status review instead of text."

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "scanfold needs Python 3.11 or later: make PYTHON=...")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { $(call apt_install,python3-venv); }
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -e .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -e '.[dev]'
	@touch $@ .venv/.run

# Only what users install is held to its floor. The tools for development are current.
$(LOWEST)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install -q --disable-pip-version-check uv
	$(LOWEST)/bin/uv pip compile -q --python $(LOWEST) --resolution lowest-direct --extra notify --extra cluster \
		pyproject.toml -o $(LOWEST)/versions.txt
	$(LOWEST)/bin/uv pip install -q --compile-bytecode --python $(LOWEST) -c $(LOWEST)/versions.txt -e '.[dev]'
	@touch $@
