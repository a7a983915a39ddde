.PHONY: bench-python

bench: bench-python

# Checks reachability against what real applications execute. CASES names some of
# bench/python/cases in place of the ten that are counted. See docs/figures.md.
bench-python: build gnu-time
	python3 bench/python/oracle.py $(BENCHFLAGS) $(CASES)
