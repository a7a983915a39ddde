//go:build integration && linux

package hosttest

import (
	"bufio"
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

//go:embed keeper.sh
var keeperScript string

// An Image is a folder whose "root" hosts are cloned from. Fixtures that were
// built for it may be kept beside that.
type Image string

// ImageDebian is Debian 12, with apt and dnf 4.
func ImageDebian() Image { return Image(os.Getenv("SALVE_TEST_IMAGE")) }

// ImageDNF5 is Debian unstable, with dnf5, rpm 6 and a current systemd.
func ImageDNF5() Image { return ImageDebian() + "-dnf5" }

func (i Image) root() string { return filepath.Join(string(i), "root") }

// A sandbox is a clone of an image, in namespaces that a keeper process holds.
type sandbox struct {
	dir    string
	keeper int
}

func newSandbox(t testing.TB, image Image, kind string) *sandbox {
	t.Helper()
	s := &sandbox{}
	if _, err := os.Stat(filepath.Join(image.root(), "usr/bin/systemctl")); err != nil || os.Geteuid() != 0 {
		t.Fatalf("test hosts need root, and SALVE_TEST_IMAGE set; `make host-image` and `make host-image-dnf5` build %q", image)
	}
	var err error
	s.dir, err = os.MkdirTemp("/var/tmp", "salve-test-")
	check(t, err)

	var said bytes.Buffer
	keeper := exec.Command("unshare", "--mount", "--net", "bash", "-c", keeperScript, "keeper", image.root(), s.dir, kind)
	keeper.Stderr = &said
	// Ctrl-C must not reach it, or it could not clean up.
	keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	leash, err := keeper.StdinPipe()
	check(t, err)
	answer, err := keeper.StdoutPipe()
	check(t, err)
	check(t, keeper.Start())
	t.Cleanup(func() {
		leash.Close()
		if err := keeper.Wait(); err != nil {
			t.Errorf("the test host's keeper: %v\n%s", err, &said)
		}
	})
	if _, err := bufio.NewReader(answer).ReadString('\n'); err != nil {
		t.Fatal("the test host could not be set up")
	}
	s.keeper = keeper.Process.Pid
	return s
}

// command returns a process in the keeper's namespaces, outside the clone.
func (s *sandbox) command(args ...string) *exec.Cmd {
	process := exec.Command("nsenter", append([]string{"--target", strconv.Itoa(s.keeper), "--mount", "--net", "--"}, args...)...)
	process.Env = environment
	return process
}

var environment = []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LC_ALL=C.UTF-8"}

// Run runs a script as root in a clone that is never booted, with dir as
// /mnt and as its working folder. It is for building fixtures with the image's
// tools, and returns the script's output.
func (i Image) Run(t testing.TB, dir, script string, args ...string) string {
	t.Helper()
	dir, err := filepath.Abs(dir)
	check(t, err)
	s := newSandbox(t, i, "overlay")
	const enter = `set -e; root=$1/root; mount --bind "$2" "$root/mnt"; shift 2
mount -t proc -o ro proc "$root/proc"
exec chroot "$root" env --chdir=/mnt sh -ec "$@"`
	// Its own process namespace ends any daemon that the script leaves.
	words := []string{"unshare", "--pid", "--fork", "--kill-child", "sh", "-c", enter, "enter", s.dir, dir, script, "script"}
	output, err := outputOf(s.command(append(words, args...)...))
	check(t, err)
	return output
}

// outputOf returns what a process prints. An error holds all that it said.
func outputOf(process *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	process.Stdout, process.Stderr = &stdout, &stderr
	if err := process.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%w\n%s%s", err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
