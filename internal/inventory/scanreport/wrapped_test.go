package scanreport_test

import (
	"salve/internal/lang/all"

	"encoding/base64"
	"strconv"
	"testing"

	. "salve/internal/inventory/scanreport"
)

func TestWrappedSBOMs(t *testing.T) {
	const (
		spdx = `{"spdxVersion": "SPDX-2.3", "packages": [{"name": "npm:alpha", "externalRefs": [{"referenceType": "purl", "referenceLocator": "pkg:npm/alpha@1.0.0"}]}]}`
		cdx  = `{"bomFormat": "CycloneDX", "components": [{"name": "alpha", "purl": "pkg:npm/alpha@1.0.0"}]}`
	)
	statement := func(predicate string) string {
		return `{"_type": "https://in-toto.io/Statement/v0.1", "predicate": ` + predicate + `}`
	}
	envelope := func(payload string) string {
		return `{"payloadType": "application/vnd.in-toto+json", "payload": "` + base64.StdEncoding.EncodeToString([]byte(payload)) + `"}`
	}
	for name, text := range map[string]string{
		"GitHub's export":          `{"sbom": ` + spdx + `}`,
		"a statement":              statement(cdx),
		"cosign's older predicate": statement(`{"Data": ` + strconv.Quote(cdx) + `}`),
		"tag-value in a statement": statement(strconv.Quote("SPDXVersion: SPDX-2.3\nPackageName: alpha\nExternalRef: PACKAGE-MANAGER purl pkg:npm/alpha@1.0.0\n")),
		"an envelope":              envelope(statement(spdx)),
		"lines of envelopes":       envelope(statement(`{"builder": {}}`)) + "\n" + envelope(statement(cdx)) + "\n" + envelope(statement(cdx)) + "\n",
		"a list of bundles":        `[{"attestation": {"bundle": {"dsseEnvelope": ` + envelope(statement(cdx)) + `}}}]`,
		"buildx, by platform":      `{"linux/amd64": {"SPDX": ` + spdx + `}}`,
		"Syft's own":               `{"artifacts": [{"name": "alpha", "version": "1.0.0", "purl": "pkg:npm/alpha@1.0.0"}], "descriptor": {"name": "syft"}}`,
	} {
		r, err := Parse("sbom", []byte(text), all.Languages().Reports()...)
		if err != nil || !r.SBOM || len(r.Packages) != 1 || r.Packages[0].Name != "alpha" || r.Packages[0].Version != "1.0.0" {
			t.Errorf("%s: got %+v, %v", name, r, err)
		}
	}
	for name, text := range map[string]string{
		"provenance alone":      envelope(statement(`{"builder": {}}`)),
		"a last line cut short": envelope(statement(cdx)) + "\n" + envelope(statement(spdx))[:80],
	} {
		if r, err := Parse("sbom", []byte(text), all.Languages().Reports()...); err == nil {
			t.Errorf("%s: got %+v", name, r)
		}
	}
}

func TestGoModulesOfAnSBOM(t *testing.T) {
	for _, c := range []struct{ name, purl, want string }{
		{"", "pkg:golang/example.com/acme/queue@v2.1.0#v2", "example.com/acme/queue/v2 v2.1.0"},
		{"", "pkg:golang/example.com/acme/queue@v2.1.0#v2/client", "example.com/acme/queue/v2 v2.1.0"},
		{"", "pkg:golang/example.com/acme/queue@v3.1.0#client/v3", "example.com/acme/queue/client/v3 v3.1.0"},
		{"", "pkg:golang/example.com/acme/queue@v1.1.0#v2", "example.com/acme/queue v1.1.0"},
		{"", "pkg:golang/example.com/acme/queue@v1.1.0#client", "example.com/acme/queue v1.1.0"},
		{"example.com/acme/sdk/service/s3", "pkg:golang/example.com/acme/sdk@v1.1.0#service/s3", "example.com/acme/sdk/service/s3 v1.1.0"},
		{"example.com/Acme/Queue", "pkg:golang/example.com/acme/queue@v1.1.0?type=module", "example.com/Acme/Queue v1.1.0"},
		{"", "pkg:golang/example.com%2FAcme/queue@1.1.0", "example.com/Acme/queue v1.1.0"},
		{"", "pkg:golang/std@go1.21.4", "stdlib 1.21.4"},
		{"stdlib", "pkg:golang/stdlib@1.21.4%20X:boringcrypto", "stdlib 1.21.4"},
	} {
		r, err := Parse("sbom", []byte(`{"bomFormat": "CycloneDX", "components": [{"name": "`+c.name+`", "purl": "`+c.purl+`"}]}`))
		if err != nil || len(r.Packages) != 1 || r.Packages[0].Name+" "+r.Packages[0].Version != c.want {
			t.Errorf("%s: got %+v, %v", c.purl, r, err)
		}
	}
}
