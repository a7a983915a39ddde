package terminal

import (
	"sync/atomic"

	"salve/internal/status"
)

// Where no bar can be drawn, as in a pipeline's log, a task of at least longTask items gets
// a line at each of so many milestones.
const (
	longTask   = 50_000
	milestones = 5
)

type loggedTask struct {
	console *Console
	label   string
	total   int64
	done    atomic.Int64
}

func (c *Console) logged(label string, total int64, unit status.Unit) status.Task {
	if unit != status.Items || total < longTask {
		return status.Discard.Begin(label, total, unit)
	}
	c.Note("%s: 0 of %d", label, total)
	return &loggedTask{console: c, label: label, total: total}
}

func (t *loggedTask) Add(units int64) {
	if done := t.done.Add(units); done*milestones/t.total > (done-units)*milestones/t.total {
		t.console.Note("%s: %d of %d", t.label, done, t.total)
	}
}

func (t *loggedTask) Done() {}
