package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/terminal"
	"salve/internal/web"
)

const (
	tokenVariable = "SALVE_TOKEN"
	defaultListen = "127.0.0.1:7258"
	// shortToken is the length under which a token could be guessed.
	shortToken = 16
)

func newServeCommand(console *terminal.Console) *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Show the recorded projects, hosts and runs in a browser",
		Long: `Serve starts the dashboard, its JSON API under /api, and Prometheus metrics at
/metrics. All of it is read-only, and needs the token: that in SALVE_TOKEN, or else
a new one, which is printed as a link. Programs send it as "Authorization: Bearer".`,
		Example: `  salve serve
  curl -H "Authorization: Bearer $SALVE_TOKEN" localhost:7258/api/exposure/CVE-2020-1747`,
		Args: checkArgs(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := settings.ApplyUser(cmd); err != nil {
				return err
			}
			return serve(cmd.Context(), listen, console)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", defaultListen, "`ADDRESS` as host:port, or a port on loopback; port 0 picks a free one")
	return addStoreFlag(cmd)
}

func serve(ctx context.Context, listen string, console *terminal.Console) error {
	history, err := openHistory(ctx)
	if err != nil {
		return err
	}
	defer history.Close()
	token, query := strings.TrimSpace(os.Getenv(tokenVariable)), ""
	if token == "" {
		token = strings.ToLower(rand.Text())
		query = "token=" + token
	}
	handler, err := web.New(web.Config{Store: history, Token: token, Version: buildVersion(), State: trueState, Warn: console.Warn})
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
		console.Warn("the dashboard is plain HTTP, so put a proxy with TLS before it")
	}
	if len(token) < shortToken {
		console.Warn(fmt.Sprintf("%s is easy to guess; use %d characters or more", tokenVariable, shortToken))
	}
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	fmt.Println(&url.URL{Scheme: "http", Host: address.String(), Path: "/", RawQuery: query})

	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
