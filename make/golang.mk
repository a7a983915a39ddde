GOVULNCHECK_VERSION := 1.11.0
GOVULNCHECK := $(TOOLS)/govulncheck-$(GOVULNCHECK_VERSION)/bin/govulncheck

.PHONY: bench-go

bench: bench-go

# Compares verdicts and speed with govulncheck's, on the modules in PROJECTS. See docs/go.md.
bench-go: build $(GOVULNCHECK)
	go run ./bench/compare -govulncheck '$(GOVULNCHECK)' $(BENCHFLAGS) go $(or $(PROJECTS),.)

$(GOVULNCHECK):
	GOBIN='$(@D)' go install golang.org/x/vuln/cmd/govulncheck@v$(GOVULNCHECK_VERSION)
