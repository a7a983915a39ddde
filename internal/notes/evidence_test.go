package notes_test

import (
	"strings"
	"testing"

	. "salve/internal/notes"
)

func TestEvidence(t *testing.T) {
	read := func(field string) (Note, error) {
		all, err := parse("ours.jsonl", []byte(`{"cve_id": "CVE-2030-1", "package": "lib", "summary": "s", "guidance": "g", "symbols": ["lib.load"]`+field+"}"))
		return append(all, Note{})[0], err
	}
	checked, err := read(`, "evidence": " Fix "`)
	if checked.Evidence != EvidenceFix || err != nil {
		t.Errorf("got %q, %v", checked.Evidence, err)
	}
	silent, err := read("")
	if silent.Evidence != "" || err != nil {
		t.Errorf("without the field: got %q, %v", silent.Evidence, err)
	}
	if _, err := read(`, "evidence": "trust me"`); err == nil || !strings.Contains(err.Error(), `write "fix"`) {
		t.Errorf("an unknown kind: %v", err)
	}
	if Join(checked, silent).Evidence != "" || Join(silent, checked).Evidence != "" || Join(checked, checked).Evidence != EvidenceFix {
		t.Error("two notes do not have the weaker one's evidence")
	}
}
