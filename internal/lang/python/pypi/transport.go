package pypi

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"salve/internal/lang/python/pypi/settings"
)

const connectTimeout = 10 * time.Second

// logins holds the sources that may be contacted, with their credentials.
type logins struct {
	mu      sync.Mutex
	sources []source
}

// add keeps the first credentials that it is given for a source.
func (l *logins) add(s source) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.sources, s.is); i >= 0 {
		l.sources[i].login = cmp.Or(l.sources[i].login, s.login)
	} else {
		l.sources = append(l.sources, s)
	}
}

// find returns the credentials of the source with target's scheme, host and
// port, and with the closest path if there are several.
func (l *logins) find(target *url.URL) (login *url.Userinfo, isSource bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	closest := -1
	for _, s := range l.sources {
		if originOf(&s.url) != originOf(target) {
			continue
		}
		isSource = true
		shared := 0
		for shared < min(len(s.url.Path), len(target.Path)) && s.url.Path[shared] == target.Path[shared] {
			shared++
		}
		if s.login != nil && shared > closest {
			login, closest = s.login, shared
		}
	}
	return login, isSource
}

// An authTransport picks credentials for each request anew, redirects included,
// so that they reach no URL, cache entry or other host.
type authTransport struct {
	next   http.RoundTripper
	logins *logins
	netrc  map[string]*url.Userinfo
}

func (t authTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	login, isSource := t.logins.find(req.URL)
	if login == nil && (isSource || req.URL.Scheme == "https") {
		login = t.netrc[strings.ToLower(req.URL.Hostname())]
	}
	if login != nil && req.Header.Get("Authorization") == "" {
		req = req.Clone(req.Context())
		password, _ := login.Password()
		req.SetBasicAuth(login.Username(), password)
	}
	return t.next.RoundTrip(req)
}

func newHTTPClient(user settings.Settings, logins *logins) (*http.Client, error) {
	config, err := tlsConfig(user)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: connectTimeout,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: maxParallelRequests,
		IdleConnTimeout:     time.Minute,
	}
	if address := user.Proxy; address != "" {
		if !strings.Contains(address, "://") {
			address = "http://" + address
		}
		proxy, err := url.Parse(address)
		if err != nil {
			return nil, errors.New("pip's proxy setting is not a valid URL")
		}
		transport.Proxy = http.ProxyURL(proxy)
	}
	netrc, err := settings.Netrc()
	return &http.Client{Transport: authTransport{next: transport, logins: logins, netrc: netrc}}, err
}

func tlsConfig(user settings.Settings) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if user.ClientCert != "" {
		pair, err := tls.LoadX509KeyPair(user.ClientCert, user.ClientCert)
		if err != nil {
			return nil, fmt.Errorf("pip's client-cert setting, %s: %w", user.ClientCert, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if user.Cert == "" {
		return config, nil
	}
	system, _ := x509.SystemCertPool() // Without one, the named roots are all.
	config.RootCAs = cmp.Or(system, x509.NewCertPool())
	inFolder, _ := filepath.Glob(filepath.Join(user.Cert, "*"))
	found := false
	for _, path := range append(inFolder, user.Cert) {
		pem, _ := os.ReadFile(path)
		found = config.RootCAs.AppendCertsFromPEM(pem) || found
	}
	if !found {
		return nil, fmt.Errorf("pip's cert setting, %s, holds no readable PEM certificate", user.Cert)
	}
	return config, nil
}
