package harness

import (
	"context"
	"fmt"
	"slices"
)

// A File may hold another writer's work, which a revert met. Either the revert left
// it alone, or it is Undone and what it held is in Copy.
type File struct {
	Path   string `json:"path"`
	Undone bool   `json:"undone"`
	// Copy is a path on the target. There is none of a file that had been deleted.
	Copy string `json:"copy,omitempty"`
}

// logForeignFiles logs the files that the restores under way have left or saved, before
// their checkpoints are discarded.
func (s *session) logForeignFiles(ctx context.Context) error {
	sharer, shares := s.system.(Sharer)
	if !shares {
		return nil
	}
	var changes []Change
	if s.open != nil {
		changes = append(changes, s.open.Change)
	}
	if r := s.rollback; r != nil {
		// The newest of those still kept may be restored in part.
		for _, c := range slices.Concat(r.restored, s.kept[max(r.keep, len(s.kept)-1):]) {
			changes = append(changes, c.Change)
		}
	}
	for _, change := range changes {
		files, err := sharer.Foreign(ctx, change)
		if err != nil {
			return fmt.Errorf("listing the files that the revert left or saved: %w", err)
		}
		if len(files) > 0 {
			if err := s.emit(ctx, Event{Kind: Accounted, Change: change.ID, Files: files}); err != nil {
				return err
			}
		}
	}
	return nil
}

// addFiles keeps every copy. Of a file that was left, it keeps the latest word.
func (t *TargetResult) addFiles(files []File) {
	for _, file := range files {
		t.Files = slices.DeleteFunc(slices.Clone(t.Files), func(old File) bool { return old == file || old.Path == file.Path && !old.Undone })
		t.Files = append(t.Files, file)
	}
}
