//go:build integration && linux

// Package fleettest starts a real Temporal server, for tests.
package fleettest

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"salve/internal/store/storetest"
)

// A Temporal is a development server. It listens on loopback until its test ends.
type Temporal struct {
	Address string
	PID     int
	client  client.Client
}

// Start runs the program that SALVE_TEST_TEMPORAL names, which `make test-integration`
// sets. Each setting is a value of its dynamic configuration, as KEY=JSON.
func Start(t testing.TB, settings ...string) *Temporal {
	t.Helper()
	port := storetest.FreePort(t)
	args := []string{"server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port, "--log-level", "error"}
	for _, setting := range settings {
		args = append(args, "--dynamic-config-value", setting)
	}
	var said strings.Builder
	server := exec.Command(os.Getenv("SALVE_TEST_TEMPORAL"), args...)
	server.Env, server.Stderr = []string{"HOME=" + t.TempDir(), "TEMPORAL_VERSION_CHECK_DISABLED=1"}, &said
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := server.Start(); err != nil {
		t.Fatalf("SALVE_TEST_TEMPORAL must name Temporal's command, which `make test-integration` installs: %v", err)
	}
	stop := func() { _, _ = server.Process.Kill(), server.Wait() }
	t.Cleanup(stop)

	s := &Temporal{Address: "127.0.0.1:" + port, PID: server.Process.Pid}
	var err error
	if s.client, err = client.NewLazyClient(client.Options{HostPort: s.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.client.Close)
	for deadline := time.Now().Add(2 * time.Minute); !s.ready(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			stop()
			t.Fatalf("Temporal did not start:\n%s", &said)
		}
	}
	return s
}

func (s *Temporal) ready() bool {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, err := s.client.DescribeTaskQueue(ctx, "any", enums.TASK_QUEUE_TYPE_ACTIVITY)
	return err == nil
}

// History returns all the events of a workflow and of its predecessors, with their payloads, as text.
func (s *Temporal) History(t testing.TB, workflow string) string {
	t.Helper()
	latest, err := s.client.DescribeWorkflow(t.Context(), workflow, "")
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for run := latest.RawResponse.GetWorkflowExecutionInfo().GetFirstRunId(); run != ""; {
		events := s.client.GetWorkflowHistory(t.Context(), workflow, run, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for events.HasNext() {
			event, err := events.Next()
			if err != nil {
				t.Fatal(err)
			}
			text.WriteString(event.String() + "\n")
			run = event.GetWorkflowExecutionContinuedAsNewEventAttributes().GetNewExecutionRunId()
		}
	}
	return text.String()
}
