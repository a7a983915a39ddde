//go:build integration && linux

package memory

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"salve/internal/harness"
	"salve/internal/host/dnf/dnftest"
)

// BenchmarkRealModel lets a small model play the roles, on one failure that has a
// cure and one that has none. Whatever it says, the run must end safely.
func BenchmarkRealModel(b *testing.B) {
	r := patch(b, b.TempDir(), []dnftest.Case{dnftest.Clean(2), dnftest.StopsService("web"), dnftest.Removes("db")},
		"--model", "small", "--model-url", serve(b), "--agent", "tools", "--max-steps", "1", "--max-time", "10m", "--max-attempts", "3", "--no-tips")
	said := map[harness.Kind]int{}
	for _, e := range r.Events {
		if e.By == "model" {
			said[e.Kind]++
		}
	}
	if len(said) == 0 {
		b.Error("the model never spoke")
	}
	b.Logf("the model's events: %v; %d failed attempts", said, r.failures())
	for _, item := range r.Items {
		b.Logf("%-16s %-16s %d attempts %q", item.ID, item.Outcome, item.Attempts, item.Tried)
		switch item.ID {
		case dnftest.ID("web"):
		case dnftest.ID("db"):
			if item.Outcome != harness.PolicyViolation {
				b.Errorf("the upgrade that removes a package ended %s", item.Outcome)
			}
		default:
			if item.Outcome != harness.Applied {
				b.Errorf("the sound %s ended %s", item.ID, item.Outcome)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
}

// serve starts llama.cpp on loopback, with the settings of bench/agent/real/run.
func serve(b *testing.B) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	port := listener.Addr().(*net.TCPAddr).Port
	_ = listener.Close()
	server := exec.Command(os.Getenv("LLAMA_SERVER"), "--model", os.Getenv("CHAT_GGUF"), "--host", "127.0.0.1", "--port", strconv.Itoa(port),
		"--threads", "1", "--parallel", "1", "--no-webui", "--ctx-size", "4096", "--flash-attn", "on", "--cache-type-k", "q8_0", "--cache-type-v", "q8_0",
		"--cache-ram", "1024", "--jinja", "--chat-template-file", "../agent/real/chat.jinja")
	server.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1")
	if err := server.Start(); err != nil {
		b.Fatalf("%v; run `make bench-roles`", err)
	}
	b.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	url := fmt.Sprintf("http://127.0.0.1:%d", port)
	for range 240 {
		if reply, err := http.Get(url + "/health"); err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK {
			return url + "/v1"
		}
		time.Sleep(500 * time.Millisecond)
	}
	b.Fatal("llama-server did not start")
	return ""
}
