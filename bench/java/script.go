package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/shell"
)

// patience bounds a command line, and a server's start and stop.
const patience = 10 * time.Minute

// A script runs a case's lines, in the checkout's folder. Words are split as a shell does.
//
//	java ARG…             the JVM's options and the main class, for the lines below
//	run STATUS ARG…       runs it to its end, and expects this exit status
//	serve URL ARG…        starts it, and waits for an answer from the URL
//	stop                  sends it SIGTERM, and waits for its end
//	sleep DURATION        lets its timers fire
//	METHOD STATUS URL [-H HEADER]… [-d BODY]
//	                      sends a request, with the cookies so far, and expects this status
//
// $WORK is a scratch folder, $PORT1 to $PORT4 are free ports, and $SINK is a port that
// discards what it is sent. All are on 127.0.0.1.
type script struct {
	dir string
	// jvm holds the agent's option and the class path, and main what the java line adds.
	jvm, main []string
	variables map[string]string
	log       *os.File
	client    *http.Client
	server    *exec.Cmd
	// ended is closed when the server has exited.
	ended chan struct{}
}

// errUnexpected is for a wrong status, after which the next lines can still run.
var errUnexpected = errors.New("unexpected status")

func (s *script) run(ctx context.Context, text string) (failed error) {
	defer func() { failed = errors.Join(failed, s.stop()) }()
	for i, line := range strings.Split(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#") {
			continue
		}
		words, err := shell.Fields(line, func(name string) string { return s.variables[name] })
		if err == nil {
			err = s.step(ctx, words[0], words[1:])
		}
		if err != nil {
			failed = errors.Join(failed, fmt.Errorf("step %d, %.90s: %w", i+1, line, err))
			if !errors.Is(err, errUnexpected) {
				break
			}
		}
	}
	return failed
}

func (s *script) step(ctx context.Context, verb string, args []string) error {
	switch {
	case verb == "stop":
		return s.stop()
	case len(args) == 0:
		return errors.New("it needs arguments")
	case verb == "java":
		s.main = args
		return nil
	case verb == "serve":
		return s.serve(ctx, args[0], args[1:])
	case verb == "sleep":
		pause, err := time.ParseDuration(args[0])
		time.Sleep(pause)
		return err
	}
	want, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	var got int
	if verb == "run" {
		got, err = s.runToEnd(ctx, args[1:])
	} else {
		got, err = send(ctx, s.client, verb, args[1:])
	}
	if err == nil && got != want {
		return fmt.Errorf("%w %d", errUnexpected, got)
	}
	return err
}

func (s *script) command(ctx context.Context, args []string) *exec.Cmd {
	java := exec.CommandContext(ctx, "java", slices.Concat(s.jvm, s.main, args)...)
	java.Dir, java.Stdout, java.Stderr = s.dir, s.log, s.log
	return java
}

func (s *script) runToEnd(ctx context.Context, args []string) (status int, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := s.command(ctx, args).Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode(), nil
	}
	return 0, err
}

func (s *script) serve(ctx context.Context, url string, args []string) error {
	if s.server != nil {
		return errors.New("a server is running")
	}
	server, ended := s.command(ctx, args), make(chan struct{})
	if err := server.Start(); err != nil {
		return err
	}
	s.server, s.ended = server, ended
	go func() {
		_ = server.Wait() // a JVM that is asked to stop exits with a failure
		close(ended)
	}()
	for deadline := time.After(patience); ; {
		_, err := send(ctx, s.client, http.MethodGet, []string{url})
		if err == nil {
			return nil
		}
		select {
		case <-ended:
			return errors.New("the server exited")
		case <-deadline:
			return err
		case <-time.After(time.Second):
		}
	}
}

// stop lets the server run its shutdown hooks, one of which writes the coverage.
func (s *script) stop() error {
	server := s.server
	if s.server = nil; server == nil {
		return nil
	}
	if err := server.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-s.ended:
		return nil
	case <-time.After(patience):
		return errors.Join(errors.New("the server did not stop"), server.Process.Kill())
	}
}
