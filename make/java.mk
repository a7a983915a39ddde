.PHONY: bench-maven maven

test-integration: maven

# Compares the resolved packages, time and memory with mvn's, on the Maven builds in PROJECTS. See docs/figures.md.
bench-maven: build bench-data maven
	$(with-data) go run ./bench/compare -runs 3 $(BENCHFLAGS) maven $(PROJECTS)

maven:
	@command -v mvn >/dev/null || make/apt-install maven
