package advisory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"salve/internal/download"
)

// NVDNotice is the attribution that NVD asks of products that use its API.
const NVDNotice = "This product uses the NVD API but is not endorsed or certified by the NVD."

const (
	publicNVD = "https://services.nvd.nist.gov/rest/json/cves/2.0"
	// NVD allows this many requests in each window, without a key and with one.
	nvdWindow                     = 30 * time.Second
	nvdRequests, nvdKeyedRequests = 5, 50
	nvdTimeout                    = 10 * time.Second
	// nvdRest is how long an NVD that failed is left alone.
	nvdRest  = 10 * time.Minute
	nvdLimit = 16 << 20
)

// ErrNVDBusy is the error for a request that NVD's rate limit forbids.
var ErrNVDBusy = errors.New("its rate limit is reached")

// NVD looks CVEs up in the National Vulnerability Database. It never waits for
// the rate limit, since the record only adds to what the index has. It is safe
// for concurrent use.
type NVD struct {
	url, key string
	client   *download.Client
	now      func() time.Time

	mu      sync.Mutex
	records map[string]*NVDRecord
	sent    []time.Time
	// refusal is the answer to every request before resume.
	refusal error
	resume  time.Time
}

// An NVDRecord is what NVD says of a CVE. One that awaits analysis may have
// only a description.
type NVDRecord struct {
	Description string
	// Vector is the CVSS vector of the newest version, and Score its base score.
	Vector     string
	Score      float64
	Weaknesses []string
}

// OpenNVD returns a client for the API at setting: a URL, [Default] or [None].
// An empty setting is the public API, unless the advisory source is not the
// public one. The client is nil when NVD is not to be asked, as when offline.
func (db *DB) OpenNVD(setting, key string) (*NVD, error) {
	if strings.EqualFold(setting, None) || setting == "" && db.osv.url != publicOSV {
		return nil, nil
	}
	from, err := locate(setting, publicNVD)
	if err != nil || !from.remote() {
		return nil, fmt.Errorf("NVD source: %s is not an http or https URL; give one, %q or %q", download.Redact(setting), Default, None)
	}
	if db.client.Offline {
		return nil, nil
	}
	return &NVD{url: from.url, key: key, client: db.client, now: db.now, records: map[string]*NVDRecord{}}, nil
}

var cveID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^CVE-\d{4}-\d{4,12}$`) })

// Lookup returns nil for an id that NVD lacks. Nothing but a CVE id is ever sent.
func (n *NVD) Lookup(ctx context.Context, id string) (*NVDRecord, error) {
	if id = strings.ToUpper(strings.TrimSpace(id)); !cveID().MatchString(id) {
		return nil, nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if record, known := n.records[id]; known {
		return record, nil
	}
	if err := n.admit(); err != nil {
		return nil, err
	}
	record, err := n.fetch(ctx, id)
	answer, _ := errors.AsType[*download.StatusError](err)
	switch {
	case err == nil:
		n.records[id] = record
	case ctx.Err() != nil:
	case answer != nil && (answer.Code == http.StatusForbidden || answer.Code == http.StatusTooManyRequests):
		err = ErrNVDBusy
		n.refusal, n.resume = err, n.now().Add(nvdWindow)
	default:
		n.refusal, n.resume = err, n.now().Add(nvdRest)
	}
	return record, err
}

func (n *NVD) admit() error {
	now, allowed := n.now(), nvdRequests
	if n.key != "" {
		allowed = nvdKeyedRequests
	}
	n.sent = slices.DeleteFunc(n.sent, func(at time.Time) bool { return now.Sub(at) >= nvdWindow })
	switch {
	case now.Before(n.resume):
		return n.refusal
	case len(n.sent) >= allowed:
		return ErrNVDBusy
	}
	n.sent = append(n.sent, now)
	return nil
}

func (n *NVD) fetch(ctx context.Context, id string) (*NVDRecord, error) {
	ctx, cancel := context.WithTimeout(ctx, nvdTimeout)
	defer cancel()
	request := download.Request{URL: n.url + "?cveId=" + id, Header: http.Header{}, Limit: nvdLimit}
	if strings.Contains(n.url, "?") {
		request.URL = n.url + "&cveId=" + id
	}
	if n.key != "" {
		request.Header.Set("apiKey", n.key)
	}
	response, err := n.client.Get(ctx, request)
	if err != nil {
		return nil, err
	}
	return parseNVD(response.Body, id)
}

type nvdText struct{ Lang, Value string }

type nvdMetric struct {
	Type     string
	CVSSData struct {
		VectorString string
		BaseScore    float64
	}
}

type nvdCVE struct {
	ID           string
	Descriptions []nvdText
	Metrics      struct{ CVSSMetricV40, CVSSMetricV31, CVSSMetricV30, CVSSMetricV2 []nvdMetric }
	Weaknesses   []struct{ Description []nvdText }
}

func parseNVD(body []byte, id string) (*NVDRecord, error) {
	var response struct{ Vulnerabilities []struct{ CVE nvdCVE } }
	if err := json.Unmarshal(body, &response); err != nil {
		return nil, fmt.Errorf("its answer is not the JSON of its API: %w", err)
	}
	for _, item := range response.Vulnerabilities {
		if item.CVE.ID == id {
			return item.CVE.record(), nil
		}
	}
	return nil, nil
}

func (c nvdCVE) record() *NVDRecord {
	record := &NVDRecord{}
	if i := slices.IndexFunc(c.Descriptions, func(t nvdText) bool { return t.Lang == "en" }); i >= 0 {
		record.Description = c.Descriptions[i].Value
	}
	for _, metrics := range [][]nvdMetric{c.Metrics.CVSSMetricV40, c.Metrics.CVSSMetricV31, c.Metrics.CVSSMetricV30, c.Metrics.CVSSMetricV2} {
		if len(metrics) > 0 {
			primary := metrics[max(0, slices.IndexFunc(metrics, func(m nvdMetric) bool { return m.Type == "Primary" }))]
			record.Vector, record.Score = primary.CVSSData.VectorString, primary.CVSSData.BaseScore
			break
		}
	}
	for _, weakness := range c.Weaknesses {
		for _, text := range weakness.Description {
			if strings.HasPrefix(text.Value, "CWE-") && !slices.Contains(record.Weaknesses, text.Value) {
				record.Weaknesses = append(record.Weaknesses, text.Value)
			}
		}
	}
	return record
}
