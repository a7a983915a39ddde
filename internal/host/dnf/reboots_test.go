package dnf

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// The files hold testdata/updateinfo.xml, as gzip, bzip2, xz, zstd and zck pack it.
func TestRebootsAreReadInEveryFormat(t *testing.T) {
	files, _ := filepath.Glob("testdata/*updateinfo.xml*")
	if len(files) != 7 {
		t.Fatalf("the files are %q", files)
	}
	for _, file := range files {
		packed, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		read := func(packed []byte) (string, error) {
			errata, err := unpack(filepath.Ext(file), packed)
			if err != nil {
				return "", err
			}
			asks, err := parseRebootAsks(errata)
			return fmt.Sprint(asks), err
		}
		const want = "[{A:1 agent} {A:2 } {A:3 empty}]"
		if got, err := read(packed); got != want || err != nil {
			t.Errorf("%s: got %s, %v", file, got, err)
		}
		if got, err := read(packed[:len(packed)/2]); err == nil {
			t.Errorf("half of %s gives %s, and no error", file, got)
		}
	}
}
