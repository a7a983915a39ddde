package investigate

import (
	"context"
	"fmt"
	"slices"

	"salve/internal/store"
)

// Export hands write each run's conversations: the sound ones, or all. It counts those
// that it handed over, and those that it left out.
func Export(ctx context.Context, history *store.Store, runs []store.Run, all bool, write func([]Conversation) error) (written, left int, err error) {
	for _, run := range runs {
		conversations, err := Conversations(ctx, history, run)
		if err != nil {
			return written, left, err
		}
		total := len(conversations)
		conversations = slices.DeleteFunc(conversations, func(c Conversation) bool { return !all && !c.Sound() })
		written, left = written+len(conversations), left+total-len(conversations)
		if err := write(conversations); err != nil {
			return written, left, err
		}
	}
	return written, left, nil
}

// ConversationsOn is [Conversations] for the findings with these ids or aliases, or for
// all if none is given. It fails if the ids select nothing.
func ConversationsOn(ctx context.Context, history *store.Store, run store.Run, ids []string) ([]Conversation, error) {
	all, err := Conversations(ctx, history, run)
	if err != nil || len(ids) == 0 {
		return all, err
	}
	all = slices.DeleteFunc(all, func(c Conversation) bool { return !slices.ContainsFunc(ids, c.Finding.HasID) })
	if len(all) == 0 {
		return nil, fmt.Errorf("run %s has no transcript on %s", run.ID, ids[0])
	}
	return all, nil
}
