# Salve beside osv-scanner. See docs/figures.md.
compare = $(with-data) go run ./bench/compare -osv-scanner '$(OSV_SCANNER)'

.PHONY: bench-speed bench-findings

bench: bench-speed bench-findings

bench-speed: build bench-data $(OSV_SCANNER)
	$(compare) -runs 3 $(BENCHFLAGS) speed
	$(compare) -runs 3 $(BENCHFLAGS) calls

# Lists the findings that only one of the two reports, in the checkouts that
# PROJECTS names, or else in 1,500 pins.
bench-findings: build bench-data $(OSV_SCANNER)
	$(compare) $(BENCHFLAGS) $(if $(PROJECTS),findings $(PROJECTS),pins)
