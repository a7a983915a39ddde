package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"salve/internal/limit"
)

// The heap may double between collections while it is small. A call graph is nearly all
// kept, so a large heap grows by only headroom, or by leastGrowth percent if that is more.
const (
	headroom    = 250 << 20
	leastGrowth = 40
)

// limitCollector makes the collector keep the process under the memory limit for as long
// as it can. A lower GOMEMLIMIT stands, and so does any GOGC.
func limitCollector(limits limit.Limits) {
	if limits.Memory > 0 {
		debug.SetMemoryLimit(min(limits.SoftMemory(), debug.SetMemoryLimit(-1)))
	}
	if os.Getenv("GOGC") == "" {
		startPacing.Do(paceCollector)
	}
}

var startPacing sync.Once

// paceCollector sets the growth until the next collection, and runs again after that.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(100, max(leastGrowth, 100*headroom/(live[0].Value.Uint64()+1)))))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
