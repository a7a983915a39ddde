package npm

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// httpClient returns a client with the proxy and the certificates that the
// settings name, or nil if they name none.
func (s settings) httpClient() (*http.Client, error) {
	proxy, authorities := cmp.Or(s["https-proxy"], s["https_proxy"], s["proxy"]), cmp.Or(s["cafile"], os.Getenv("NODE_EXTRA_CA_CERTS"))
	if !strings.Contains(proxy, "://") && authorities == "" {
		return nil, nil
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = parallelDownloads
	if address, err := url.Parse(proxy); err == nil && address.Host != "" {
		transport.Proxy = func(req *http.Request) (*url.URL, error) {
			for host := range strings.SplitSeq(cmp.Or(s["noproxy"], os.Getenv("NO_PROXY"), os.Getenv("no_proxy")), ",") {
				if host = strings.Trim(host, " ."); host != "" && strings.HasSuffix("."+req.URL.Hostname(), "."+host) {
					return nil, nil
				}
			}
			return address, nil
		}
	}
	if authorities != "" {
		pem, err := os.ReadFile(authorities)
		if err != nil && s["cafile"] != "" {
			return nil, fmt.Errorf("reading the cafile of your npm settings: %w", err)
		}
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		pool.AppendCertsFromPEM(pem)
		transport.TLSClientConfig = &tls.Config{RootCAs: pool, MinVersion: tls.VersionTLS12}
	}
	return &http.Client{Transport: transport}, nil
}
