# The SCAP Security Guide's content for Debian 12, which only Debian 13 ships.
SSG_VERSION = 0.1.76-1
SSG_SHA256 = f6880719015c16e8e221bc2503c0e5a9f83d6a09fc6f9292d3522e46bf4fc9d7
SALVE_TEST_SSG ?= $(TOOLS)/ssg-$(SSG_VERSION)/ssg-debian12-ds.xml
export SALVE_TEST_SSG

.PHONY: test-harden

bench: test-harden

# Hardens a test host with that content. It is too slow for CI. See docs/figures.md.
test-harden: host-image $(SALVE_TEST_SSG)
	go test -tags integration,slow -timeout 30m -v -run TestHardenDebian12 ./internal/cli

$(SALVE_TEST_SSG): | $(SALVE_TEST_IMAGE)/root
	mkdir -p '$(@D)'
	apt-get -qq update
	/usr/lib/apt/apt-helper -qq -o APT::Sandbox::User=root download-file \
		"$$(apt-get indextargets --format '$$(REPO_URI)' 'Label: Debian' | head -n 1)pool/main/s/scap-security-guide/ssg-debian_$(SSG_VERSION)_all.deb" \
		'$(@D)/ssg.deb' SHA256:$(SSG_SHA256)
	dpkg-deb --fsys-tarfile '$(@D)/ssg.deb' | tar -xO ./usr/share/xml/scap/ssg/content/$(@F) >'$@.draft'
	rm '$(@D)/ssg.deb' && mv '$@.draft' '$@'
