# The bootable root of the test hosts. See internal/host/hosttest. Set
# SALVE_TEST_IMAGE to share one copy between checkouts.
SALVE_TEST_IMAGE ?= $(TOOLS)/host-image
export SALVE_TEST_IMAGE

.PHONY: host-image host-image-dnf5 test-dnf5 bench-patch

host-image: $(SALVE_TEST_IMAGE)/root
test-integration: $(SALVE_TEST_IMAGE)/root
bench: bench-patch

# The second host has dnf5, rpm 6 and a current systemd. It is made of Debian unstable,
# which changes daily, so its tests are not among those of CI.
host-image-dnf5: $(SALVE_TEST_IMAGE)-dnf5/root

test-dnf5: host-image host-image-dnf5
	go test -tags integration,dnf5 -timeout 20m -run '^TestDNF5' $(TESTFLAGS) ./internal/skill/hostcve

# Times salve beside a loop of dnf. See docs/figures.md.
bench-patch: build host-image
	$(GO_BENCH) ./bench/patch -bench . -count 5

$(SALVE_TEST_IMAGE)/root:
	apt-get -qq update
	DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends --no-upgrade mmdebstrap iproute2 openssh-client >/dev/null
	internal/host/hosttest/build-image '$(SALVE_TEST_IMAGE)'

$(SALVE_TEST_IMAGE)-dnf5/root: | $(SALVE_TEST_IMAGE)/root
	internal/host/hosttest/build-image-dnf5 '$(SALVE_TEST_IMAGE)-dnf5'
