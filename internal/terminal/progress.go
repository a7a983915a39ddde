package terminal

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"salve/internal/report"
	"salve/internal/status"
)

// barDelay is how long a task runs before it gets a bar. Quick work never
// flickers, and never pays for starting the renderer.
const barDelay = 400 * time.Millisecond

// progress draws bars on a terminal, and prints messages above them.
type progress struct {
	out     *os.File
	enabled bool

	mu    sync.Mutex
	tasks map[*task]*mpb.Bar // nil until the task has lasted
	bars  *mpb.Progress      // nil while nothing is drawn
}

func newProgress(out *os.File) *progress {
	return &progress{out: out, enabled: isTerminal(out), tasks: map[*task]*mpb.Bar{}}
}

type task struct {
	progress *progress
	label    string
	total    int64
	unit     status.Unit
	done     atomic.Int64
}

func (p *progress) begin(label string, total int64, unit status.Unit) status.Task {
	t := &task{progress: p, label: report.Safe(label), total: total, unit: unit}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tasks[t] = nil
	time.AfterFunc(barDelay, func() { p.draw(t) })
	return t
}

func (p *progress) draw(t *task) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, running := p.tasks[t]; !running {
		return
	}
	if p.bars == nil {
		p.bars = mpb.New(mpb.WithOutput(p.out), mpb.WithAutoRefresh())
	}
	// The renderer's one error is that it has stopped; the task then has no bar.
	p.tasks[t], _ = p.bars.Add(0, t.filler(), mpb.BarWidth(t.barWidth()),
		mpb.PrependDecorators(decor.Name(t.label)), mpb.AppendDecorators(decor.Any(t.amount)))
}

// filler reads the task's own count at each frame, which keeps Add cheap.
func (t *task) filler() mpb.BarFiller {
	if t.total <= 0 {
		return mpb.SpinnerStyle().Build()
	}
	bar := mpb.BarStyle().Build()
	return mpb.BarFillerFunc(func(w io.Writer, frame decor.Statistics) error {
		frame.Total, frame.Current = t.total, min(t.done.Load(), t.total)
		return bar.Fill(w, frame)
	})
}

func (t *task) barWidth() int {
	if t.total <= 0 {
		return 1
	}
	return 30
}

func (t *task) amount(decor.Statistics) string {
	format := func(n int64) string {
		if t.unit == status.Bytes {
			return fmt.Sprintf("%.1f MB", float64(n)/1e6)
		}
		return fmt.Sprint(n)
	}
	switch done := t.done.Load(); {
	case t.total > 0:
		return format(done) + " of " + format(t.total)
	case done > 0:
		return format(done)
	default:
		return ""
	}
}

func (t *task) Add(units int64) { t.done.Add(units) }

func (t *task) Done() {
	t.progress.mu.Lock()
	defer t.progress.mu.Unlock()
	t.progress.remove(t)
}

func (p *progress) remove(t *task) {
	if bar := p.tasks[t]; bar != nil {
		bar.Abort(true)
	}
	delete(p.tasks, t)
}

// stop ends every task, and returns once their bars are off the screen.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for t := range p.tasks {
		p.remove(t)
	}
	if p.bars != nil {
		p.bars.Wait()
		p.bars = nil
	}
}

func (p *progress) print(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bars != nil {
		if _, err := io.WriteString(p.bars, text); err == nil {
			return
		}
	}
	fmt.Fprint(p.out, text)
}
