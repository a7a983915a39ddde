# The advisories that benchmarks read: those in SALVE_TEST_DATA, or else today's,
# which are downloaded once. See docs/figures.md.
OSV_URL := https://osv-vulnerabilities.storage.googleapis.com
GOVULNDB_URL := https://vuln.go.dev/vulndb.zip
BENCH_ECOSYSTEMS := PyPI npm Go crates.io RubyGems Maven
BENCH_DOWNLOADS := $(TOOLS)/bench-data

with-data = SALVE_TEST_DATA='$(or $(SALVE_TEST_DATA),$(BENCH_DOWNLOADS))'

.PHONY: bench-data
bench-data: $(if $(SALVE_TEST_DATA),,$(BENCH_ECOSYSTEMS:%=$(BENCH_DOWNLOADS)/osv/%/all.zip) $(BENCH_DOWNLOADS)/govulndb.zip)

download = curl --fail --silent --show-error --location --create-dirs --output '$@.draft' '$(1)' && mv '$@.draft' '$@'

$(BENCH_DOWNLOADS)/osv/%/all.zip:
	$(call download,$(OSV_URL)/$*/all.zip)

$(BENCH_DOWNLOADS)/govulndb.zip:
	$(call download,$(GOVULNDB_URL))
