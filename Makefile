GOLANGCI_LINT_VERSION := 2.12.2
OSV_SCANNER_VERSION := 2.2.2
LLAMA_CPP_VERSION := 9222

TOOLS := $(CURDIR)/.tools
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
OSV_SCANNER := $(TOOLS)/osv-scanner-$(OSV_SCANNER_VERSION)/bin/osv-scanner
LLAMA_SERVER := $(TOOLS)/llama.cpp-$(LLAMA_CPP_VERSION)/bin/llama-server
CONVERTER := $(TOOLS)/gguf-converter/installed

CHAT_MODEL := HuggingFaceTB/SmolLM2-135M-Instruct
EMBED_MODEL := sentence-transformers/all-MiniLM-L6-v2
MODELS := $(TOOLS)/models/$(CHAT_MODEL).gguf $(TOOLS)/models/$(EMBED_MODEL).gguf
MEASURE := example recall score

# Set VERSION for a release. Without it, salve reports the commit it was built from.
LDFLAGS := $(if $(VERSION),-X salve/internal/cli.release=$(VERSION))

conda-install = micromamba create --yes --quiet --prefix '$(@D:/bin=)' --override-channels --channel conda-forge

# Benchmarks that need test hosts or servers. Each is one measured run.
GO_BENCH = go test -tags integration -run '^$$' -benchtime 1x -timeout 60m -v $(TESTFLAGS)

.PHONY: build test test-integration lint bench bench-model gnu-time

build:
	go build -ldflags '$(LDFLAGS)' -o bin/salve ./cmd/salve

# Each area adds the tools of its integration tests, and its benchmarks.
include $(wildcard make/*.mk)

# Needs only Go: no root, no network.
test:
	go test $(TESTFLAGS) ./...

# The tests that need more: package indexes, test hosts, servers and a browser. A build
# tag only adds files, so they are picked by name, to leave out those of `make test`.
tagged-files = $(shell grep -rlE --include='*_test.go' '^//go:build (.* )?integration' bench cmd internal)
tagged-tests = $(shell sed -nE 's/^func (Test[A-Za-z0-9_]+).*/\1/p' $(tagged-files) | sort -u | paste -sd '|')

# The longest packages start first. They mostly wait for hosts and servers, so more run at once than there are cores.
longest := internal/skill/hostcve/ internal/cli/
tagged-packages = $(longest) $(filter-out $(longest),$(sort $(dir $(tagged-files))))

test-integration: $(OSV_SCANNER)
	@OSV_SCANNER='$(OSV_SCANNER)' go test -tags integration -p 3 -parallel 4 -timeout 40m -run '^($(tagged-tests))$$' $(TESTFLAGS) $(addprefix ./,$(tagged-packages))

# The linter's cache is keyed by content but holds absolute paths, so a cache shared
# with another checkout would report that checkout's files.
lint: export GOLANGCI_LINT_CACHE := $(TOOLS)/golangci-lint-cache
lint: $(GOLANGCI_LINT)
	@unformatted=$$(gofmt -l cmd internal bench) && test -z "$$unformatted" || \
		{ echo "run gofmt -w on:" $$unformatted >&2; exit 1; }
	go vet ./...
	go vet -tags integration ./...
	'$(GOLANGCI_LINT)' run --allow-serial-runners

# Every measurement in docs/figures.md. Each area adds its own targets.
bench: bench-model

# Runs the agent on real models, served on loopback.
bench-model: build bench-data $(LLAMA_SERVER) $(MODELS)
	$(with-data) bench/agent/real/run '$(LLAMA_SERVER)' $(MODELS) $(MEASURE)

gnu-time:
	@test -x /usr/bin/time || make/apt-install time

$(LLAMA_SERVER):
	$(conda-install) 'llama.cpp=$(LLAMA_CPP_VERSION)=cpu*'

$(CONVERTER): bench/agent/real/requirements.txt
	python3 -m venv '$(@D)'
	'$(@D)/bin/pip' install --quiet --requirement $<
	touch '$@'

$(TOOLS)/models/%.gguf: bench/agent/real/convert.py $(CONVERTER)
	'$(dir $(CONVERTER))bin/python' $< $* '$@'

$(GOLANGCI_LINT):
	.ci/install-tool golangci-lint $(GOLANGCI_LINT_VERSION) github.com/golangci/golangci-lint/v2/cmd/golangci-lint

$(OSV_SCANNER):
	.ci/install-tool osv-scanner $(OSV_SCANNER_VERSION) github.com/google/osv-scanner/v2/cmd/osv-scanner
