package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"salve/internal/status"
)

// TokenVariable is where users set their own token.
const TokenVariable = "SALVE_TOKEN"

// shortToken is the length under which a token could be guessed.
const shortToken = 16

// Serve runs the dashboard until ctx ends. It listens at host:port, or at a port on loopback,
// and gives ready the link. If config has no token, it makes one, which is then in the link.
func Serve(ctx context.Context, listen string, config Config, ready func(*url.URL)) error {
	query := ""
	if config.Token == "" {
		config.Token = strings.ToLower(rand.Text())
		query = "token=" + config.Token
	}
	handler, err := New(config)
	if err != nil {
		return err
	}
	if _, err := strconv.Atoi(listen); err == nil || listen == "" {
		listen = "127.0.0.1:" + listen
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", listen)
	if err != nil {
		return status.WithHint(err, "choose another address, such as --listen 127.0.0.1:8080")
	}
	address := *listener.Addr().(*net.TCPAddr)
	if !address.IP.IsLoopback() {
		config.Warn("the dashboard is plain HTTP, so put a proxy with TLS before it")
	}
	if len(config.Token) < shortToken {
		config.Warn(fmt.Sprintf("%s is easy to guess; use %d characters or more", TokenVariable, shortToken))
	}
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	ready(&url.URL{Scheme: "http", Host: address.String(), Path: "/", RawQuery: query})

	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
