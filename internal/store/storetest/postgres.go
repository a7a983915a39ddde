//go:build integration && linux

// Package storetest starts a real PostgreSQL server, for tests.
package storetest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Password is that of the server's one user.
const Password = "not-for-the-history"

// A Server listens on loopback until its test ends.
type Server struct {
	address   string
	databases atomic.Int32
}

// Start runs the server whose programs are in SALVE_TEST_POSTGRES, which
// `make test-integration` sets.
func Start(t testing.TB) *Server {
	t.Helper()
	programs := os.Getenv("SALVE_TEST_POSTGRES")
	if programs == "" {
		t.Fatal("set SALVE_TEST_POSTGRES to the folder that holds initdb, or run `make test-integration`")
	}
	dir, err := os.MkdirTemp("", "salve-postgres-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	attributes := &syscall.SysProcAttr{Credential: notRoot(t, dir), Pdeathsig: syscall.SIGQUIT}
	command := func(name string, args ...string) *exec.Cmd {
		c := exec.Command(filepath.Join(programs, name), append(args, "-D", "data")...)
		c.Dir, c.SysProcAttr = dir, attributes
		return c
	}
	must(t, os.WriteFile(filepath.Join(dir, "password"), []byte(Password), 0o644))
	if said, err := command("initdb", "--no-sync", "--encoding=UTF8", "--locale=C.UTF-8", "--auth=scram-sha-256", "--username=salve", "--pwfile=password").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, said)
	}

	port := FreePort(t)
	server := command("postgres", "-h", "127.0.0.1", "-p", port, "-k", "")
	var said strings.Builder
	server.Stderr = &said
	must(t, server.Start())
	stop := func() { _, _ = server.Process.Signal(syscall.SIGQUIT), server.Wait() }
	t.Cleanup(stop)
	s := &Server{address: "127.0.0.1:" + port}
	for deadline := time.Now().Add(time.Minute); s.exec("SELECT 1") != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			stop()
			t.Fatalf("PostgreSQL did not start:\n%s", &said)
		}
	}
	return s
}

// notRoot hands dir to the user that the server is to run as, since it refuses root.
func notRoot(t testing.TB, dir string) *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	must(t, err)
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	must(t, os.Chown(dir, uid, gid))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// Database returns the URL of a new, empty database.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("test%d", s.databases.Add(1))
	must(t, s.exec("CREATE DATABASE "+name))
	return s.url(name)
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://salve:%s@%s/%s?sslmode=disable", Password, s.address, database)
}

func (s *Server) exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// FreePort returns a loopback port on which nothing listens.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
