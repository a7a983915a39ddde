package report

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"salve/internal/vuln"
)

// schemaFolder loads each schema by its file's name, wherever it says it lives.
type schemaFolder string

func (dir schemaFolder) Load(url string) (any, error) {
	file, err := os.Open(filepath.Join(string(dir), filepath.Base(url)))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return jsonschema.UnmarshalJSON(file)
}

func TestDocumentsPassTheirSchemas(t *testing.T) {
	data := os.Getenv("SALVE_TEST_DATA")
	if data == "" {
		t.Skip("SALVE_TEST_DATA is not set, and its schemas/ folder is needed")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiler.UseLoader(schemaFolder(filepath.Join(data, "schemas")))

	issued := sampleDocument()
	issued.Author, issued.Product, issued.Proof = "Security team", "pkg:oci/shop", vuln.Medium
	issued.Findings = append(issued.Findings, issued.Findings[0])
	for i, status := range []vuln.Status{vuln.StatusAccepted, vuln.StatusAffected, vuln.StatusNotAffected, vuln.StatusFixed} {
		issued.Findings[i] = ruled(issued.Findings[i], status)
	}
	documents := map[string]Document{"empty": documentOf(), "large": largeDocument(1000), "hostile": hostileDocument(), "decided": issued}
	fixed := func(d Document, w io.Writer) error {
		var fixes []vuln.Fixed
		for _, f := range d.Findings {
			fixes = append(fixes, vuln.Fixed{ID: f.ID, Aliases: f.Aliases, Packages: []string{PackageURL(f.Package)}})
		}
		return OpenVEXFixed(w, fixes, d.Issuer)
	}
	for _, format := range []struct {
		name, schema string
		write        func(Document, io.Writer) error
	}{
		{"sarif", "sarif-schema-2.1.0.json", Document.SARIF},
		{"openvex", "openvex.schema.json", Document.OpenVEX},
		{"fixed", "openvex.schema.json", fixed},
		{"cyclonedx", "bom-1.6.schema.json", Document.CycloneDX},
	} {
		schema, err := compiler.Compile(format.schema)
		if err != nil {
			t.Fatal(err)
		}
		if schema.Validate(map[string]any{}) == nil {
			t.Errorf("%s accepts anything", format.schema)
		}
		for name, d := range documents {
			t.Run(format.name+"/"+name, func(t *testing.T) {
				document, err := jsonschema.UnmarshalJSON(strings.NewReader(written(t, func(w io.Writer) error { return format.write(d, w) })))
				if err == nil {
					err = schema.Validate(document)
				}
				if err != nil {
					t.Errorf("%.2000v", err)
				}
			})
		}
	}
}
