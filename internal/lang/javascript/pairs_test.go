//go:build integration

package javascript_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// TestPairs runs the built-in notes on safe and exposed projects that lock real releases.
func TestPairs(t *testing.T) {
	t.Parallel()
	shared := t.TempDir()
	var locks sync.Map
	for _, file := range cases(t, "pairs/*.txtar") {
		for name, archive := range split(t, file) {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar")+"/"+name, func(t *testing.T) {
				t.Parallel()
				c := newCase(t).expect(strings.Split(string(archive.Comment), "\n")...)
				c.online, c.shared = true, shared
				manifest := ""
				for _, file := range archive.Files {
					if c.write(t, file.Name, string(file.Data)); file.Name == "package.json" {
						manifest = string(file.Data)
					}
				}
				// The date keeps what is not pinned from changing.
				lock, _ := locks.LoadOrStore(manifest, sync.OnceValue(func() []byte {
					c.run(t, "npm", "install", "--package-lock-only", "--ignore-scripts", "--no-audit", "--prefer-offline", "--legacy-peer-deps", "--before", "2025-02-15")
					text, _ := os.ReadFile(filepath.Join(c.dir, "package-lock.json"))
					return text
				}))
				c.write(t, "package-lock.json", string(lock.(func() []byte)()))
				c.check(t)
			})
		}
	}
}
