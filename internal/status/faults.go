package status

import (
	"context"
	"slices"
	"sync"

	"salve/internal/vuln"
)

// Faults collects the faults of one piece of work. It travels in the context, so
// that code at any depth can go on without what it failed to fetch, and still keep
// the result from passing for a complete one. It is safe for concurrent use.
type Faults struct {
	mu  sync.Mutex
	all []vuln.Fault
}

type faultsKey struct{}

// CollectFaults returns a context whose faults go to the returned collector, and
// to none that ctx already has.
func CollectFaults(ctx context.Context) (context.Context, *Faults) {
	faults := new(Faults)
	return context.WithValue(ctx, faultsKey{}, faults), faults
}

// ReportFault adds a fault to the context's collector, if it has one and lacks the
// fault. It shows nothing: that is for whoever collects.
func ReportFault(ctx context.Context, kind vuln.FaultKind, why string) {
	faults, ok := ctx.Value(faultsKey{}).(*Faults)
	if !ok {
		return
	}
	faults.mu.Lock()
	defer faults.mu.Unlock()
	if fault := (vuln.Fault{Kind: kind, Why: why}); !slices.Contains(faults.all, fault) {
		faults.all = append(faults.all, fault)
	}
}

// All returns the faults so far.
func (f *Faults) All() []vuln.Fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.all)
}
