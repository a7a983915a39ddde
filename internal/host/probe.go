package host

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A Probe is an HTTP request that must succeed. A loopback address means the
// host's own; any other is asked from salve's machine, as a client would.
type Probe struct {
	// URL may hold {host}, which stands for the host's address or name.
	URL string `json:"url"`
	// Status is the one code that passes. Zero lets any 2xx pass.
	Status int `json:"status,omitempty"`
	// Expect must appear in the body, as whole words.
	Expect string `json:"expect,omitempty"`
	// Insecure accepts any certificate.
	Insecure bool          `json:"insecure,omitempty"`
	Timeout  time.Duration `json:"timeout,omitempty"`
}

const maxProbeBody = 1 << 20

func (p Probe) address(name string) (*url.URL, error) {
	if name = bareName(name); strings.Contains(name, ":") {
		name = "[" + name + "]"
	}
	address, err := url.Parse(strings.ReplaceAll(p.URL, "{host}", name))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, errors.New("the url must begin with http:// or https:// and name a host")
	}
	return address, nil
}

// label names the probe, without any password in it.
func (p Probe) label(name string) string {
	if address, err := p.address(name); err == nil {
		return address.Redacted()
	}
	return "an HTTP probe"
}

// bareName strips the user and the port from a destination of ssh.
func bareName(name string) string {
	if address, err := url.Parse(name); err == nil && address.Scheme == "ssh" && address.Host != "" {
		return address.Hostname()
	}
	return name[strings.LastIndex(name, "@")+1:]
}

func (h *Host) probe(ctx context.Context, p Probe) error {
	address, err := p.address(h.settings.destination(h.name))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(p.Timeout, defaultCheckTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	// A redirect is an answer: following it could lead to another, healthy host.
	response, err := (&http.Transport{
		DialContext:       func(_ context.Context, _, address string) (net.Conn, error) { return h.dial(ctx, address) },
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: p.Insecure},
	}).RoundTrip(withUser(request))
	if err != nil {
		return cmp.Or(timeoutOf(ctx), err)
	}
	defer response.Body.Close()
	if code := response.StatusCode; p.Status != 0 && code != p.Status || p.Status == 0 && code/100 != 2 {
		return fmt.Errorf("answered %s", response.Status)
	}
	if p.Expect == "" {
		return nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxProbeBody))
	if err != nil {
		return cmp.Or(timeoutOf(ctx), err)
	}
	if !hasWords(string(body), p.Expect) {
		return errors.New(lacks(string(body), p.Expect))
	}
	return nil
}

func withUser(request *http.Request) *http.Request {
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return request
}

func timeoutOf(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errors.New("timed out")
	}
	return nil
}

// relayScript joins its input and output to a port. Unlike ssh's forwarding,
// which hardened hosts forbid, it needs only bash.
const relayScript = `exec 3<>"/dev/tcp/$1/$2" 4<&0 || exit
echo connected
cat <&3 & reader=$!
{ cat <&4 >&3; kill "$reader"; } >/dev/null 2>&1 &
wait "$reader"; exec >&-; kill 0`

// dial connects to address until ctx ends.
func (h *Host) dial(ctx context.Context, address string) (net.Conn, error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if loopback := strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback(); !loopback || h.settings.Local {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	mark := rand.Text()
	line, err := h.commandLine(mark, Cmd("bash", "-c", relayScript, "salve", name, port))
	if err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	process := h.transport.shared(ctx)
	process.Stdout, process.WaitDelay = far, time.Second
	// Fed through Stdin, Wait would not return before the near end has closed.
	input, err := process.StdinPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(input, io.MultiReader(strings.NewReader(line), far)) // Any end is the connection's end.
		input.Close()
	}()
	go func() {
		_ = process.Wait() // The stream tells how it went.
		far.Close()
	}()
	return awaitRelay(near, mark)
}

// awaitRelay reads past the login's greeting, to where the port's data begins.
func awaitRelay(conn net.Conn, mark string) (net.Conn, error) {
	reader := bufio.NewReader(conn)
	for {
		line, err := reader.ReadString('\n')
		if err != nil {
			return nil, ErrUnreachable
		}
		if strings.HasSuffix(line, mark+"\n") {
			break
		}
	}
	if line, _ := reader.ReadString('\n'); line != "connected\n" {
		conn.Close()
		return nil, errors.New("nothing accepts the connection on the host")
	}
	return bufferedConn{conn, reader}, nil
}

type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
