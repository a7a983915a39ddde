package cli

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"salve/internal/status"
)

func get(t *testing.T, address, token string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, string(text)
}

// serve returns the link that the dashboard prints.
func (w *workspace) serve() string {
	server := w.command("serve", "--listen", "0")
	output, err := server.StdoutPipe()
	if err != nil || server.Start() != nil {
		w.Fatal("salve serve did not start")
	}
	w.Cleanup(func() { _, _ = server.Process.Signal(os.Interrupt), server.Wait() })
	link, _ := bufio.NewReader(output).ReadString('\n')
	return strings.TrimSpace(link)
}

func TestTriagesAreRecordedAndServed(t *testing.T) {
	w := newWorkspace(t)
	w.ask(reader(t, rustMain, 7, verdictJSON(false, rustMain, 5)), "cargo", "--name", "sizes")
	w.salve("triage", "maven", "--name", "logger")
	w.salve("triage", "maven", "--name", "logger", "--cve", "CVE-2021-44228")
	w.salve("triage", "maven", "--name", "private", "--no-record")
	w.salve("triage", "maven", "--name", "elsewhere", "--store", "other.db")
	w.holds(w.salve("runs", "list", "--store", "other.db").stdout, "elsewhere", "0 exploitable, 2 undecided")

	address, token, _ := strings.Cut(w.serve(), "?token=")
	if status, _ := get(t, address+"api/runs", ""); status != http.StatusUnauthorized || !strings.HasPrefix(address, "http://127.0.0.1:") || len(token) < 16 {
		t.Errorf("%s, with the token %q, answers %d", address, token, status)
	}
	_, runs := get(t, address+"api/runs", token)
	w.holds(runs, `"total": 3`, `"targets": [`, `"sizes"`)
	_, projects := get(t, address+"api/projects", token)
	w.holds(projects, `"total": 2`, `"undecided": 2`)
	_, exposure := get(t, address+"exposure?id=cve-2021-25900", token)
	link := regexp.MustCompile(`findings/\w+/0`).FindString(exposure)
	_, finding := get(t, address+link, token)
	w.holds(finding, "by the model", "sizes.push(1);", "The agent's transcript", "read_file(", `I read it.\x1b[2J`)

	w.salve("runs", "prune", "--older-than", "0d")
	if status, _ := get(t, address+link, token); status != http.StatusNotFound {
		t.Errorf("a pruned finding answers %d", status)
	}

	w.env = append(w.env, "SALVE_TOKEN=chosen-by-the-operator")
	address = w.serve()
	if status, _ := get(t, address+"metrics", "chosen-by-the-operator"); status != http.StatusOK || strings.Contains(address, "chosen") {
		t.Errorf("%s answers %d", address, status)
	}
}

func TestAListOfFoldersIsTriaged(t *testing.T) {
	w := newWorkspace(t)
	w.write("list.txt", "\ufeffcargo\r\nmaven # the old one\r\n")
	run := w.salve("triage", "--repos", "list.txt", "--package", "smallvec", "--fail-on", "undecided")
	if w.holds(run.stdout, "FAIL", "1 passed, 1 failed the gate, 0 not triaged"); run.code != status.ExitGateFailed {
		t.Errorf("got %+v", run)
	}
	w.write("list.txt", "cargo\nmissing\n")
	run = w.salve("triage", "--repos", "list.txt", "--fail-on", "never")
	if w.holds(run.stdout, "NOT TRIAGED", "no such file", "1 passed"); run.code != status.ExitTrouble {
		t.Errorf("got %+v", run)
	}
	w.holds(w.salve("triage", "--repos", "list.txt", "--baseline", "x").stderr, "--baseline is about one project")
	w.holds(w.salve("triage", "--repos", "list.txt", "--temporal", "127.0.0.1:1").stderr, "a store that all workers share")
}
