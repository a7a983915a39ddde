package host

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Command runs as root, in /, in the C locale. Each of its Args reaches the
// program as it is: none is ever read by a shell as syntax.
type Command struct {
	Args []string
	// Env holds further variables, as NAME=value.
	Env   []string
	Stdin []byte
	// Timeout ends the command, on the host. Zero means no limit.
	Timeout time.Duration
}

// Cmd returns the command with the given arguments.
func Cmd(args ...string) Command { return Command{Args: args} }

// Script returns a command that runs text in sh, with args as "$@". The text
// is a constant, or the user's own command: all data goes in args.
func Script(text string, args ...string) Command {
	return Command{Args: append([]string{"sh", "-c", text, "salve"}, args...)}
}

// A Result is what a command did.
type Result struct {
	Stdout, Stderr string
	Exit           int
	TimedOut       bool
}

// Err returns an [*ExitError], or nil after exit code 0.
func (r Result) Err() error {
	if r.Exit == 0 {
		return nil
	}
	return &ExitError{r}
}

// Summary returns the command's last words, as one line.
func (r Result) Summary() string { return cmp.Or(lastLines(r.Stderr, 3), lastLines(r.Stdout, 3)) }

// Run runs c. It returns an error only if c did not start or its end was not
// seen; a failure of c itself is in the result. A command that changes the
// host belongs in [Host.Transact].
func (h *Host) Run(ctx context.Context, c Command) (Result, error) {
	return h.run(ctx, h.transport.shared, c)
}

// Output returns what c prints, or an [*ExitError]. It is for commands that
// are safe to repeat, since it does so when the connection drops.
func (h *Host) Output(ctx context.Context, c Command) (string, error) {
	result, err := h.runWithReconnect(ctx, c)
	if err != nil {
		return "", err
	}
	return result.Stdout, result.Err()
}

// FreshLogin proves that a new connection gets in and becomes root. The shared
// connection proves neither: it outlives a broken sshd.
func (h *Host) FreshLogin(ctx context.Context) error {
	result, err := h.run(ctx, h.transport.fresh, Command{Args: []string{"true"}, Timeout: 30 * time.Second})
	return cmp.Or(err, result.Err())
}

// runWithReconnect runs c again each time that contact is lost, until the host has been
// away for longer than a reboot may take.
func (h *Host) runWithReconnect(ctx context.Context, c Command) (Result, error) {
	var lost time.Time
	for delay := 100 * time.Millisecond; ; delay = min(2*delay, 3*time.Second) {
		began := time.Now()
		result, err := h.Run(ctx, c)
		if !isTransient(err) {
			return result, err
		}
		if lost.IsZero() || time.Since(began) > 2*connectTimeout {
			lost = time.Now()
		}
		if time.Since(lost) > h.settings.RebootTimeout {
			return Result{}, err
		}
		if err := Pause(ctx, delay); err != nil {
			return Result{}, err
		}
	}
}

// graceTime is how long past its timeout a command's end is waited for.
const graceTime = 30 * time.Second

func (h *Host) run(ctx context.Context, open opener, c Command) (Result, error) {
	session := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		session, cancel = context.WithTimeout(ctx, c.Timeout+graceTime)
		defer cancel()
	}
	mark := rand.Text()
	line, err := h.commandLine(mark, c)
	if err != nil {
		return Result{}, err
	}
	var stdout, stderr bytes.Buffer
	process := open(session)
	process.Stdin = io.MultiReader(strings.NewReader(line), bytes.NewReader(c.Stdin))
	process.Stdout, process.Stderr, process.WaitDelay = &stdout, &stderr, 5*time.Second
	err = process.Run()
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	if _, ok := errors.AsType[*exec.Error](err); ok {
		return Result{}, err
	}
	result, err := h.unframe(mark, stdout.String(), stderr.String())
	result.TimedOut = c.timedOut(result.Exit)
	return result, err
}

func (c Command) timedOut(exit int) bool { return c.Timeout > 0 && (exit == 124 || exit == 137) }

// frameScript puts a mark before and after a command's output. That tells its
// words from a login's greeting, and its exit code from that of ssh or sudo.
const frameScript = `mark=$1; shift; cd /; umask 022
export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH
echo "$mark"; echo "$mark" >&2; "$@"; code=$?; echo "$mark" >&2; echo "$mark$code"`

// commandLine returns the line that makes [readerScript] run c, and after it sudo's
// own input.
func (h *Host) commandLine(mark string, c Command) (string, error) {
	if len(c.Args) == 0 {
		return "", errors.New("the command is empty")
	}
	sudo, input := h.sudoCall(mark, c)
	words := slices.Concat(sudo, []string{"sh", "-c", frameScript, "salve", mark}, c.words())
	var line strings.Builder
	line.WriteString(`n=$(printf '\n.'); n=${n%.}; exec`)
	for _, word := range words {
		if strings.ContainsRune(word, 0) {
			return "", fmt.Errorf("an argument of %s holds a zero byte", c.Args[0])
		}
		line.WriteString(" '" + quoter.Replace(word) + "'")
	}
	return line.String() + "\n" + input, nil
}

// quoter keeps a word within single quotes and on one line.
var quoter = strings.NewReplacer("'", `'\''`, "\n", `'"$n"'`)

// words returns the arguments that also set c's variables and its timeout.
func (c Command) words() []string {
	words := slices.Concat([]string{"env", "--"}, c.Env, c.Args)
	if c.Timeout > 0 {
		return append([]string{"timeout", "-k", "5", strconv.FormatFloat(c.Timeout.Seconds(), 'f', 3, 64)}, words...)
	}
	return words
}

func (h *Host) unframe(mark, stdout, stderr string) (Result, error) {
	_, body, started := strings.Cut(stdout, mark+"\n")
	if !started {
		return Result{}, refusal(h.name, stderr)
	}
	body, trailer, _ := strings.Cut(body, mark)
	code, _, whole := strings.Cut(trailer, "\n")
	exit, err := strconv.Atoi(code)
	if !whole || err != nil {
		return Result{}, &accessError{message: "lost the connection to " + h.name, hint: "check that the host is up"}
	}
	_, stderr, _ = strings.Cut(stderr, mark+"\n")
	stderr, _, _ = strings.Cut(stderr, mark+"\n")
	if h.sudo && exit == 126 && noExec.MatchString(stderr) {
		return Result{}, &accessError{message: "cannot work on " + h.name + ": sudo lets no command start another", hint: "turn off noexec for the user in sudoers", lasting: true}
	}
	return Result{Stdout: body, Stderr: stderr, Exit: exit}, nil
}

// noExec is what [frameScript]'s shell says when it may not start a program.
var noExec = regexp.MustCompile(`^salve: (line )?\d+: (\S*/)?(env|timeout): Permission denied`)

// sections splits a script's output at the lines that hold only "--".
func sections(output string, n int) ([][]string, error) {
	parts := [][]string{nil}
	for line := range strings.Lines(output) {
		if line = strings.TrimSuffix(line, "\n"); line == "--" {
			parts = append(parts, nil)
		} else {
			parts[len(parts)-1] = append(parts[len(parts)-1], line)
		}
	}
	if len(parts) != n {
		return nil, fmt.Errorf("the host's answer has %d parts instead of %d", len(parts), n)
	}
	return parts, nil
}
