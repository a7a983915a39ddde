package web

import (
	"cmp"
	"net/http"
	"slices"

	"salve/internal/memory"
)

// memoryPage lists the tips in use, the most useful first, and then the retired ones.
func (s *server) memoryPage(w http.ResponseWriter, r *http.Request) error {
	window, err := windowOf(r)
	if err != nil {
		return err
	}
	tips, err := (&memory.Memory{Store: s.Store}).Tips(r.Context())
	if err != nil {
		return err
	}
	worth := func(tip memory.Tip) float64 {
		if tip.Retired != nil {
			return -1
		}
		return tip.Utility
	}
	slices.SortStableFunc(tips, func(a, b memory.Tip) int { return cmp.Or(cmp.Compare(worth(b), worth(a)), cmp.Compare(b.Uses, a.Uses)) })
	p := pager{window, len(tips)}
	return s.page(w, r, "memory", view{Title: "Memory", Section: "Memory", Data: struct {
		pager
		Tips []memory.Tip
	}{p, tips[min(p.Offset, p.Last()):p.Last()]}})
}
