# The bootable root of the test hosts. See internal/host/hosttest. Set
# SALVE_TEST_IMAGE to share one copy between checkouts.
SALVE_TEST_IMAGE ?= $(TOOLS)/host-image
export SALVE_TEST_IMAGE

.PHONY: host-image bench-patch

host-image: $(SALVE_TEST_IMAGE)/root
test-integration: $(SALVE_TEST_IMAGE)/root
bench: bench-patch

# Times salve beside a loop of dnf. See docs/patch.md.
bench-patch: build host-image
	$(GO_BENCH) ./bench/patch -bench .

$(SALVE_TEST_IMAGE)/root:
	apt-get -qq update
	DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends --no-upgrade mmdebstrap iproute2 openssh-client >/dev/null
	internal/host/hosttest/build-image '$(SALVE_TEST_IMAGE)'
