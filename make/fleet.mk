# The servers of a fleet. See docs/fleet.md.
TEMPORAL_VERSION := 1.7.0

export SALVE_TEST_TEMPORAL := $(TOOLS)/temporalio-cli-$(TEMPORAL_VERSION)/bin/temporal
export SALVE_TEST_POSTGRES := $(TOOLS)/postgresql

.PHONY: fleet-servers trial bench-fleet bench-dashboard

fleet-servers: $(SALVE_TEST_TEMPORAL) $(SALVE_TEST_POSTGRES)/initdb
test-integration: fleet-servers
bench: bench-fleet bench-dashboard

# Starts PostgreSQL, Temporal, two workers and the dashboard, on loopback.
trial: build fleet-servers
	PATH='$(CURDIR)/bin:$(SALVE_TEST_POSTGRES):$(dir $(SALVE_TEST_TEMPORAL))'"$${PATH:+:$$PATH}" examples/fleet/trial

bench-fleet: fleet-servers
	$(GO_BENCH) ./bench/fleet -bench Rollout

bench-dashboard: $(SALVE_TEST_POSTGRES)/initdb
	$(GO_BENCH) ./bench/fleet -bench Pages

$(SALVE_TEST_TEMPORAL):
	$(conda-install) temporalio-cli=$(TEMPORAL_VERSION)

find-initdb = { command -v initdb || ls /usr/lib/postgresql/*/bin/initdb; } 2>/dev/null | tail -n 1

$(SALVE_TEST_POSTGRES)/initdb:
	@test -n "$$($(find-initdb))" || make/apt-install postgresql
	mkdir -p '$(TOOLS)' && ln -sfn "$$(dirname "$$($(find-initdb))")" '$(@D)'
