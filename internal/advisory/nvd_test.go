package advisory

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// serveNVD returns a client of a loopback server, and the client's clock.
func serveNVD(t *testing.T, key string, handler http.HandlerFunc) (*NVD, *time.Time) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	db, err := Open(Config{Dir: t.TempDir(), Source: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	nvd, err := db.OpenNVD(server.URL, key)
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	nvd.now = func() time.Time { return now }
	return nvd, &now
}

func TestNVDIsAskedOnlyWhenItMayBe(t *testing.T) {
	custom := t.TempDir()
	for _, c := range []struct {
		config  Config
		setting string
		asked   bool
	}{
		{Config{}, "", true}, {Config{}, None, false}, {Config{Offline: true}, Default, false},
		{Config{Source: custom}, "", false}, {Config{Source: custom}, Default, true},
	} {
		c.config.Dir = t.TempDir()
		db, err := Open(c.config)
		if err != nil {
			t.Fatal(err)
		}
		if nvd, err := db.OpenNVD(c.setting, ""); err != nil || (nvd != nil) != c.asked {
			t.Errorf("%+v: got %v, %v", c, nvd, err)
		}
	}
}

func TestNVDRateLimit(t *testing.T) {
	for key, allowed := range map[string]int{"": 5, "key": 50} {
		var requests atomic.Int32
		nvd, now := serveNVD(t, key, func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1); r.Header.Get("apiKey") != key {
				t.Errorf("the key sent is %q", r.Header.Get("apiKey"))
			}
			fmt.Fprint(w, `{"vulnerabilities":[]}`)
		})
		for i := range allowed + 1 {
			for _, id := range []string{fmt.Sprint("CVE-2020-", 1000+i), "CVE-2020-1000", "not an id"} {
				if _, err := nvd.Lookup(t.Context(), id); errors.Is(err, ErrNVDBusy) != (id == fmt.Sprint("CVE-2020-", 1000+allowed)) {
					t.Errorf("%s: %v", id, err)
				}
			}
		}
		*now = now.Add(nvdWindow)
		if _, err := nvd.Lookup(t.Context(), "CVE-2021-1000"); err != nil || int(requests.Load()) != allowed+1 {
			t.Errorf("after the window: %v, and %d requests", err, requests.Load())
		}
	}
}

func TestNVDThrottlesWith403(t *testing.T) {
	var requests atomic.Int32
	nvd, _ := serveNVD(t, "", func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusForbidden)
	})
	for _, id := range []string{"CVE-2020-1000", "CVE-2020-1001"} {
		if _, err := nvd.Lookup(t.Context(), id); !errors.Is(err, ErrNVDBusy) || requests.Load() != 1 {
			t.Errorf("%s: %v, after %d requests", id, err, requests.Load())
		}
	}
}

func TestNVDRealRecords(t *testing.T) {
	dir := filepath.Join(os.Getenv("SALVE_TEST_DATA"), "nvd")
	files, _ := filepath.Glob(filepath.Join(dir, "CVE-*.json"))
	if len(files) == 0 {
		t.Skip("SALVE_TEST_DATA names no folder with nvd/CVE-*.json")
	}
	nvd, _ := serveNVD(t, "key", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(dir, r.URL.Query().Get("cveId")+".json"))
	})
	for _, file := range files {
		id := strings.TrimSuffix(filepath.Base(file), ".json")
		record, err := nvd.Lookup(t.Context(), strings.ToLower(id))
		if err != nil || record == nil || record.Description == "" {
			t.Errorf("%s: got %+v, %v", id, record, err)
		} else if id == "CVE-2020-1747" && (record.Score != 9.8 || !strings.HasPrefix(record.Vector, "CVSS:3.1/") || !slices.Contains(record.Weaknesses, "CWE-20")) {
			t.Errorf("%s: got %+v", id, record)
		}
	}
}
