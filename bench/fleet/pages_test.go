//go:build integration && linux

package fleet

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"salve/internal/store"
	"salve/internal/store/storetest"
	"salve/internal/web"
	"salve/internal/web/webtest"
)

// BenchmarkPages times the dashboard at 100,000 current findings. Its peer is the
// same page at 1,000. The peak memory is that of this process, without PostgreSQL's.
func BenchmarkPages(b *testing.B) {
	postgres := storetest.Start(b)
	for _, backend := range []struct {
		name  string
		empty func() string
	}{
		{"SQLite", func() string { return filepath.Join(b.TempDir(), "salve.db") }},
		{"PostgreSQL", func() string { return postgres.Database(b) }},
	} {
		small, large := dashboard(b, backend.empty(), 5), dashboard(b, backend.empty(), 500)
		for _, path := range []string{
			"/", "/projects", "/findings", "/findings?q=django&offset=3000", "/findings?standing=all&offset=90000", "/exposure?id=CVE-2099-1000", "/runs", "/metrics",
		} {
			few := median(b, small, path)
			resetPeak(b)
			many := median(b, large, path)
			b.Logf("%-10s %-36s %4d ms, %3.0f MiB, %.0f times as long as at 1,000",
				backend.name, path, many.Milliseconds(), peakMiB(b, os.Getpid()), float64(many)/float64(few))
		}
	}
	b.ReportMetric(0, "ns/op")
}

func dashboard(b *testing.B, location string, projects int) http.Handler {
	history, err := store.Open(b.Context(), location)
	must(b, err)
	b.Cleanup(func() { history.Close() })
	webtest.Fill(b, history, projects)
	handler, err := web.New(web.Config{Store: history, Token: "bench", State: func(r store.Run) store.State { return r.State }, Warn: func(text string) { b.Error(text) }})
	must(b, err)
	return handler
}

func median(b *testing.B, handler http.Handler, path string) time.Duration {
	times := make([]time.Duration, 5)
	for i := range times {
		request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer bench")
		start := time.Now()
		handler.ServeHTTP(reply, request)
		if times[i] = time.Since(start); reply.Code != http.StatusOK {
			b.Fatalf("%s: %d %s", path, reply.Code, reply.Body)
		}
	}
	slices.Sort(times)
	return times[len(times)/2]
}
