package advisory

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"salve/internal/vuln"
)

func kevFormat() feedFormat {
	return feedFormat{
		name: "KEV", public: publicKEV, mirror: mirrorKEV, fault: vuln.FaultKEV, parse: parseKEV,
		consulted: func(a *vuln.Advisory) { a.KEV = max(a.KEV, vuln.KEVUnlisted) },
		apply:     func(a *vuln.Advisory, _ string) { a.KEV = vuln.KEVListed },
	}
}

func epssFormat() feedFormat {
	return feedFormat{name: "EPSS", public: publicEPSS, parse: parseEPSS, apply: func(a *vuln.Advisory, value string) {
		// A flaw with several CVEs takes the highest score.
		if score, err := strconv.ParseFloat(value, 64); err == nil && (a.EPSS == nil || score > *a.EPSS) {
			a.EPSS = &score
		}
	}}
}

// parseKEV reads CISA's catalogue of known exploited vulnerabilities.
func parseKEV(text []byte, add func(cve, value string)) (time.Time, error) {
	var catalogue struct {
		Released        string `json:"dateReleased"`
		Vulnerabilities []struct {
			CVE string `json:"cveID"`
		} `json:"vulnerabilities"`
	}
	if err := json.Unmarshal(text, &catalogue); err != nil {
		return time.Time{}, fmt.Errorf("%w; it must be CISA's KEV catalogue in JSON", explainJSON(text, err))
	}
	if catalogue.Vulnerabilities == nil {
		return time.Time{}, errors.New(`it has no "vulnerabilities" list; it must be CISA's KEV catalogue in JSON`)
	}
	for i, listed := range catalogue.Vulnerabilities {
		cve := strings.ToUpper(strings.TrimSpace(listed.CVE))
		if !isCVE(cve) {
			return time.Time{}, fmt.Errorf(`vulnerability %d has no CVE id in "cveID"`, i+1)
		}
		add(cve, "")
	}
	return parseTime(catalogue.Released), nil
}

// parseEPSS reads FIRST's daily file: an optional "#...,score_date:..." line, a
// header that names the columns, and a row for each CVE.
func parseEPSS(text []byte, add func(cve, value string)) (date time.Time, err error) {
	cveColumn, scoreColumn := 0, 1
	number, rows := 0, 0
	var fields []string
	for line := range strings.Lines(string(text)) {
		number++
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			if _, rest, found := strings.Cut(line, "score_date:"); found {
				rest, _, _ = strings.Cut(rest, ",")
				date = parseTime(rest)
			}
			continue
		}
		fields = fields[:0]
		for field := range strings.SplitSeq(strings.ToUpper(line), ",") {
			fields = append(fields, strings.Trim(field, "\" \t"))
		}
		if rows++; rows == 1 && slices.Contains(fields, "CVE") && slices.Contains(fields, "EPSS") {
			cveColumn, scoreColumn = slices.Index(fields, "CVE"), slices.Index(fields, "EPSS")
			continue
		}
		if len(fields) <= max(cveColumn, scoreColumn) || !isCVE(fields[cveColumn]) || !isProbability(fields[scoreColumn]) {
			return date, fmt.Errorf("line %d: %.60q is not a CVE and a score from 0 to 1; it must be FIRST's EPSS file in CSV", number, line)
		}
		add(fields[cveColumn], fields[scoreColumn])
	}
	if rows == 0 {
		return date, errors.New("it is empty; it must be FIRST's EPSS file in CSV")
	}
	return date, nil
}

func isProbability(text string) bool {
	score, err := strconv.ParseFloat(text, 64)
	return err == nil && 0 <= score && score <= 1
}
