.PHONY: bench-java bench-maven maven

test-integration: maven

# Compares the resolved packages, time and memory with mvn's, on the Maven builds in PROJECTS. See docs/figures.md.
bench-maven: build bench-data maven
	$(with-data) go run ./bench/compare -runs 3 $(BENCHFLAGS) maven $(PROJECTS)

# Checks reachability against what real applications execute. PROJECTS names checkouts that
# Maven has compiled, each of which has a case in bench/java/cases. See docs/figures.md.
bench-java: build gnu-time maven
	go run ./bench/java $(BENCHFLAGS) $(PROJECTS)

maven:
	@command -v mvn >/dev/null || make/apt-install maven
	@command -v javac >/dev/null || make/apt-install default-jdk-headless
