.PHONY: bench-notes

bench: bench-notes

# Checks the evidence that each built-in note records. See docs/notes.md.
bench-notes: bench-data
	$(with-data) go run ./bench/notes $(PACKAGES)
