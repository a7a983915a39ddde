# Python verdicts. See docs/figures.md.
.PHONY: bench-python bench-derived

bench: bench-python bench-derived

# Checks reachability against what real applications execute. CASES names some of
# bench/python/cases in place of the ten that are counted.
bench-python: build gnu-time
	python3 bench/python/oracle.py $(BENCHFLAGS) $(CASES)

# Checks that symbols derived from a fix dismiss no real call.
bench-derived: build bench-data
	$(with-data) go run ./bench/derived $(BENCHFLAGS) $(ADVISORIES)
