GOVULNCHECK_VERSION := 1.11.0
GOVULNCHECK := $(TOOLS)/govulncheck-$(GOVULNCHECK_VERSION)/bin/govulncheck

.PHONY: bench-go bench-go-scale

bench: bench-go bench-go-scale

# Compares verdicts and speed with govulncheck's, on the modules in PROJECTS. See docs/figures.md.
bench-go: build bench-data $(GOVULNCHECK)
	$(with-data) go run ./bench/compare -govulncheck '$(GOVULNCHECK)' -runs 1 $(BENCHFLAGS) go $(or $(PROJECTS),.)

# Shows the cost of ten times the files, packages and modules.
bench-go-scale:
	go test ./internal/lang/golang -run '^$$' -bench Scale -benchtime 3x

$(GOVULNCHECK):
	GOBIN='$(@D)' go install golang.org/x/vuln/cmd/govulncheck@v$(GOVULNCHECK_VERSION)
