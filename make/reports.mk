ACTIONLINT_VERSION := 1.7.12
SHELLCHECK_VERSION := 0.10.0
TRIVY_VERSION := 0.70.0

export ACTIONLINT := $(TOOLS)/actionlint-$(ACTIONLINT_VERSION)/bin/actionlint
export SHELLCHECK := $(TOOLS)/shellcheck-$(SHELLCHECK_VERSION)/bin/shellcheck
export TRIVY := $(TOOLS)/trivy-$(TRIVY_VERSION)/bin/trivy

test-integration: $(ACTIONLINT) $(SHELLCHECK) $(TRIVY) chromium groff

$(ACTIONLINT):
	.ci/install-tool actionlint $(ACTIONLINT_VERSION) github.com/rhysd/actionlint/cmd/actionlint

$(SHELLCHECK):
	$(conda-install) shellcheck=$(SHELLCHECK_VERSION)

$(TRIVY):
	.ci/install-tool trivy $(TRIVY_VERSION) github.com/aquasecurity/trivy/cmd/trivy

.PHONY: chromium groff
chromium:
	@test -n "$$CHROMIUM" || command -v chromium >/dev/null || make/apt-install chromium fonts-liberation

groff:
	@command -v groff >/dev/null || make/apt-install groff-base
