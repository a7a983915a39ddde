package scanreport

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
)

// maxWrapping is how deeply an SBOM may lie within other JSON.
const maxWrapping = 10

// unwrap returns the SBOMs that a text holds inside other JSON: GitHub's export,
// in-toto statements, DSSE envelopes, Sigstore bundles, and lists or lines of
// those. It returns none if any of the text is malformed.
func unwrap(text []byte) [][]byte {
	var documents [][]byte
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return documents
		} else if err != nil {
			return nil
		}
		if object, _ := value.(map[string]any); isSBOM(object) {
			// Bare documents one after another are more likely a file that was appended to.
			return nil
		}
		documents = append(documents, sbomsIn(value, 0)...)
	}
}

func isSBOM(object map[string]any) bool {
	context, _ := object["@context"].(string)
	return object["bomFormat"] != nil || object["spdxVersion"] != nil || strings.Contains(context, "spdx.org") ||
		object["artifacts"] != nil && object["descriptor"] != nil
}

func sbomsIn(value any, depth int) (documents [][]byte) {
	if depth > maxWrapping {
		return nil
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			documents = append(documents, sbomsIn(item, depth+1)...)
		}
	case map[string]any:
		if isSBOM(value) {
			document, _ := json.Marshal(value) // it was just decoded
			return [][]byte{document}
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			inner := value[key]
			if payload, isText := inner.(string); isText && key == "payload" {
				// DSSE allows both alphabets.
				decoded, _ := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(payload))
				inner = string(decoded)
			}
			documents = append(documents, sbomsIn(inner, depth+1)...)
		}
	case string:
		var inner any
		switch text := strings.TrimSpace(value); {
		case strings.HasPrefix(text, "{") && json.Unmarshal([]byte(text), &inner) == nil:
			return sbomsIn(inner, depth+1)
		case strings.HasPrefix(text, "SPDXVersion:"), strings.HasPrefix(text, "<") && strings.Contains(text, "cyclonedx.org/schema/bom"):
			return [][]byte{[]byte(value)}
		}
	}
	return documents
}

// parseAll reads several SBOMs as one report.
func parseAll(name string, documents [][]byte, formats []Format) (*Report, error) {
	slices.SortFunc(documents, bytes.Compare)
	r := &Report{File: name}
	for _, document := range slices.CompactFunc(documents, bytes.Equal) {
		read, err := recognise(document, formats)
		if err == nil {
			err = r.fill(read, document)
		}
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}
