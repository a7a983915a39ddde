package scanreport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Format is the JSON report of one language's audit tool.
type Format struct {
	Tool string
	// Fits is given the report's object, or with List set, the first object of its list.
	List bool
	Fits func(Object) bool
	Read func(r *Report, text []byte) error
}

// An Object is a JSON object whose values have not been decoded.
type Object map[string]json.RawMessage

// Has reports whether the object has a key.
func (o Object) Has(key string) bool { return o[key] != nil }

// Holds reports whether a value's text has a part.
func (o Object) Holds(key, part string) bool { return bytes.Contains(o[key], []byte(part)) }

// IsList reports whether a value is a list.
func (o Object) IsList(key string) bool { return bytes.HasPrefix(o[key], []byte("[")) }

// A reader fills a report from its text. It sets Tool even if it fails.
type reader func(r *Report, text []byte) error

func recognise(text []byte, formats []Format) (reader, error) {
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return nil, errors.New("it is empty; check that the scanner ran to its end")
	case start[0] == '{':
		return recogniseObject(text, formats)
	case start[0] == '[':
		var items []Object
		if err := syntaxOnly(Decode(text, &items)); err != nil {
			return nil, err
		}
		if read := readerAmong(formats, true, append(items, nil)[0]); read != nil {
			return read, nil
		}
	case start[0] == '<' && bytes.Contains(start[:min(len(start), 4096)], []byte("cyclonedx.org/schema/bom")):
		return readCycloneDXXML, nil
	case bytes.HasPrefix(start, []byte("SPDXVersion:")) || bytes.Contains(start, []byte("\nSPDXVersion:")):
		return readSPDXTags, nil
	case bytes.Contains(start, []byte("\n{")):
		return nil, errors.New("there is other text before its JSON; send the scanner's messages elsewhere, or use its option for an output file")
	}
	return nil, unknownFormat(formats)
}

func recogniseObject(text []byte, formats []Format) (reader, error) {
	var keys Object
	if err := Decode(text, &keys); err != nil {
		return nil, err
	}
	has, holds, isList, audit := keys.Has, keys.Holds, keys.IsList, readerAmong(formats, false, keys)
	switch {
	case has("bomFormat"):
		return readCycloneDXJSON, nil
	case has("spdxVersion"):
		return readSPDXJSON, nil
	case holds("@context", "spdx.org"):
		return readSPDX3, nil
	case isList("artifacts") && holds("descriptor", "syft"):
		return readSyft, nil
	case has("SchemaVersion") && (has("ArtifactName") || has("Results")):
		return readTrivy, nil
	case has("matches") && (has("descriptor") || has("source") || holds("matches", `"artifact"`)):
		return readGrype, nil
	case has("scannedCves"):
		return readVuls, nil
	case has("results") && (has("experimental_config") || len(keys) == 1):
		return readOSVScanner, nil
	case audit != nil:
		return audit, nil
	case has("error"):
		return nil, fmt.Errorf("it holds the scanner's error, and no results: %.300s", bytes.Join(bytes.Fields(slices.Concat(keys["message"], []byte(" "), keys["error"])), []byte(" ")))
	case holds("@context", "openvex"):
		return nil, errors.New("it is an OpenVEX document; give it to --vex")
	case has("schema_version") && has("findings"):
		return nil, errors.New("it is salve's own report; give it to --baseline")
	case has("runs"):
		return nil, errors.New("it is SARIF, which does not say which package version is affected; ask the scanner for its own JSON")
	}
	return nil, unknownFormat(formats)
}

// readerAmong returns the reader of the first format that fits, or nil.
func readerAmong(formats []Format, list bool, object Object) reader {
	for _, format := range formats {
		if format.List == list && format.Fits(object) {
			return func(r *Report, text []byte) error {
				r.Tool = format.Tool
				return format.Read(r, text)
			}
		}
	}
	return nil
}

func unknownFormat(formats []Format) error {
	var tools []string
	for _, format := range formats {
		tools = append(tools, format.Tool+", ")
	}
	return fmt.Errorf("it is not a report that salve knows; give the JSON of %sosv-scanner, Trivy, Grype or Vuls, or a CycloneDX, SPDX or Syft SBOM",
		strings.Join(slices.Compact(tools), ""))
}
