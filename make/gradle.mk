.PHONY: bench-gradle

bench: bench-gradle

# Compares the resolved packages with those of `gradle dependencies`, on the builds in PROJECTS.
# GRADLE is the command, with any options. See docs/figures.md.
bench-gradle:
	go run ./bench/gradle -gradle '$(or $(GRADLE),gradle)' $(BENCHFLAGS) $(PROJECTS)
