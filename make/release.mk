.PHONY: release check-release

# Writes the archives and their checksums to bin/release.
release:
	make/build-release '$(or $(VERSION),dev)' bin/release

# Two cold builds take minutes, so this runs with the benchmarks and not in CI.
check-release: release qemu-user
	make/check-release '$(or $(VERSION),dev)' bin/release

bench: check-release

.PHONY: qemu-user
qemu-user:
	@command -v qemu-aarch64-static >/dev/null || make/apt-install qemu-user-static
