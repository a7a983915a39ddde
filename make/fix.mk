# The package managers that the tests of `salve fix` drive, beside pip, go and npm.
UV_VERSION := 0.12.21
POETRY_VERSION := 2.5.1
PNPM_VERSION := 10.34.10
YARN_CLASSIC_VERSION := 1.22.22
YARN_MODERN_VERSION := 4.18.1

export SALVE_TEST_UV := $(TOOLS)/uv-$(UV_VERSION)/bin/uv
export SALVE_TEST_POETRY := $(TOOLS)/poetry-$(POETRY_VERSION)/bin/poetry
export SALVE_TEST_PNPM := $(TOOLS)/pnpm-$(PNPM_VERSION)/bin/pnpm
export SALVE_TEST_YARN_CLASSIC := $(TOOLS)/yarn-$(YARN_CLASSIC_VERSION)/bin/yarn
export SALVE_TEST_YARN_MODERN := $(TOOLS)/yarn-$(YARN_MODERN_VERSION)/bin/yarn

.PHONY: package-managers
test-integration: package-managers
package-managers: $(SALVE_TEST_UV) $(SALVE_TEST_POETRY) $(SALVE_TEST_PNPM) $(SALVE_TEST_YARN_CLASSIC) $(SALVE_TEST_YARN_MODERN)

npm-install = npm install --global --silent --ignore-scripts --prefix '$(@D:/bin=)'

$(SALVE_TEST_UV):
	$(conda-install) uv=$(UV_VERSION)

$(SALVE_TEST_POETRY):
	$(conda-install) poetry=$(POETRY_VERSION)

$(SALVE_TEST_PNPM):
	$(npm-install) pnpm@$(PNPM_VERSION)

$(SALVE_TEST_YARN_CLASSIC):
	$(npm-install) yarn@$(YARN_CLASSIC_VERSION)

$(SALVE_TEST_YARN_MODERN):
	$(npm-install) @yarnpkg/cli-dist@$(YARN_MODERN_VERSION)
