# How a triage's cost grows with the project. See docs/figures.md.
.PHONY: bench-scale

bench: bench-scale

bench-scale: build
	go run ./bench/scale $(BENCHFLAGS)
