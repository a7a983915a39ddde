package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strconv"
	"strings"
	"time"
)

const loopback = "127.0.0.1"

// newClient returns one that keeps cookies, follows no redirect, and reaches only these local ports.
func newClient(ports []string) *http.Client {
	cookies, _ := cookiejar.New(nil) // it never fails
	return &http.Client{
		Jar: cookies, Timeout: 3 * time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // an example's own certificate, on loopback
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				if host, port, _ := net.SplitHostPort(address); host != loopback || !slices.Contains(ports, port) {
					return nil, fmt.Errorf("%s is not one of the case's ports", address)
				}
				return new(net.Dialer).DialContext(ctx, network, address)
			},
		},
	}
}

// send makes the request "URL [-H HEADER]… [-d BODY]". A body is a form, unless a header says otherwise.
func send(ctx context.Context, client *http.Client, method string, args []string) (status int, _ error) {
	if len(args)%2 == 0 {
		return 0, errors.New("a request is a URL, and pairs of an option and its value")
	}
	header, body := http.Header{}, ""
	for pair := range slices.Chunk(args[1:], 2) {
		switch name, value, _ := strings.Cut(pair[1], ": "); pair[0] {
		case "-H":
			header.Add(name, value)
		case "-d":
			body = pair[1]
		default:
			return 0, fmt.Errorf("there is no option %s", pair[0])
		}
	}
	if body != "" && header.Get("Content-Type") == "" {
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	request, err := http.NewRequestWithContext(ctx, method, args[0], strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

func listen(ctx context.Context) (_ net.Listener, port string, _ error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback+":0")
	if err != nil {
		return nil, "", err
	}
	return listener, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}

// freePorts returns n different ports on which nothing listens.
func freePorts(ctx context.Context, n int) (ports []string, _ error) {
	for range n {
		listener, port, err := listen(ctx)
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, port)
	}
	return ports, nil
}

// discard reads all that is sent to a listener, until it is closed.
func discard(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			_, _ = io.Copy(io.Discard, conn)
		}()
	}
}
