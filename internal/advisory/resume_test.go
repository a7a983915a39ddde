package advisory

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/status"
	"salve/internal/vuln"
)

// An interrupter watches the indexing, and interrupts it after so many inputs.
type interrupter struct {
	status.Sink
	after, done, first int64
	cancel             func()
}

func (i *interrupter) Begin(label string, total int64, unit status.Unit) status.Task {
	if strings.HasPrefix(label, indexingLabel) {
		return i
	}
	return i.Sink.Begin(label, total, unit)
}

func (i *interrupter) Done() {}

func (i *interrupter) Add(units int64) {
	if i.done == 0 {
		i.first = units
	}
	if i.done += units; i.done == i.after {
		i.cancel()
	}
}

func TestIndexingResumesAfterAnInterrupt(t *testing.T) {
	records := []object{osv("FIRST", "introduced 0, fixed 3").with("modified", "2030-01-01T00:00:00Z")}
	for i := range checkpointEvery + 600 {
		records = append(records, osv(fmt.Sprint("MAL-", i), "introduced 0").about(demo.Ecosystem, fmt.Sprint("other", i)))
	}
	records = append(records, osv("FIRST", "introduced 0, fixed 2"), osv("LAST", "introduced 0"))
	remote, local := serve(t, records...), t.TempDir()
	write(t, local, "PyPI/all.zip", zipOf(records...))

	for _, source := range []string{remote.URL, local} {
		ctx, cancel := context.WithCancel(t.Context())
		config := configFor(t, source)
		index := func(ctx context.Context, watch *interrupter) error {
			config.Status = watch
			db, err := Open(config)
			must(t, err)
			defer db.Close()
			_, err = db.Match(ctx, []vuln.Package{demo})
			return err
		}
		if err := index(ctx, &interrupter{Sink: status.Discard, after: checkpointEvery + 1, cancel: cancel}); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		resumed := &interrupter{Sink: status.Discard}
		if must(t, index(t.Context(), resumed)); resumed.first != checkpointEvery || resumed.done != int64(len(records)) {
			t.Errorf("the second run began at %d, and ended at %d", resumed.first, resumed.done)
		}
		db, _ := open(t, config)
		expect(t, db, demo, "FIRST>3", "LAST>")
		if statuses, _ := db.Status(t.Context()); statuses[0].Records != len(records)-1 {
			t.Errorf("%+v", statuses)
		}
		if left, _ := filepath.Glob(filepath.Join(config.Dir, "*", "PyPI.db.[nz]*")); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	}
	remote.expectAsked(t, "all.zip")
}
