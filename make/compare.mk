# Salve beside osv-scanner. See docs/figures.md.
compare = $(with-data) go run ./bench/compare -osv-scanner '$(OSV_SCANNER)'

.PHONY: bench-speed bench-findings bench-applications bench-labelled

bench: bench-speed bench-findings bench-applications

bench-speed: build bench-data $(OSV_SCANNER)
	$(compare) -runs 3 $(BENCHFLAGS) speed
	$(compare) -runs 3 $(BENCHFLAGS) calls

# Lists the findings that only one of the two reports, in the checkouts that
# PROJECTS names, or else in 1,500 pins.
bench-findings: build bench-data $(OSV_SCANNER)
	$(compare) $(BENCHFLAGS) $(if $(PROJECTS),findings $(PROJECTS),pins)

# Times a first triage, and those after edits, on the checkouts that PROJECTS names.
bench-applications: build bench-data $(OSV_SCANNER)
	$(compare) -runs 1 $(BENCHFLAGS) applications $(or $(PROJECTS),examples/shop)

# Scores the verdicts in the checkouts that PROJECTS names against their labels in bench/labelled.
bench-labelled: build bench-data
	$(compare) $(BENCHFLAGS) labelled $(PROJECTS)
