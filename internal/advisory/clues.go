package advisory

import (
	"regexp"
	"strings"
	"sync"
)

// ecosystemFields are the keys of ecosystem_specific that name vulnerable code.
type ecosystemFields struct {
	Imports []struct {
		// Go's form.
		Path    string   `json:"path"`
		Symbols []string `json:"symbols"`
		GOOS    []string `json:"goos"`
		GOARCH  []string `json:"goarch"`
		// PyPI's form.
		Attribute string   `json:"attribute"`
		Modules   []string `json:"modules"`
	} `json:"imports"`
	Functions []string `json:"affected_functions"`
	// RustSec's form.
	Affects struct {
		Functions []string `json:"functions"`
	} `json:"affects"`
}

// dotted respells npm's "(lodash).merge", Rust's "a::b" and Python's "a:b".
var dotted = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("(", "", ")", "", "::", ".", ":", ".")
})

// symbolsOf returns the vulnerable code that an entry names, as dotted names.
// A module or a Go package by itself stands for all that is in it.
func symbolsOf(affected osvAffected) []string {
	fields := decodeLoosely[ecosystemFields](affected.Ecosystem)
	names := append(fields.Functions, fields.Affects.Functions...)
	for _, imported := range fields.Imports {
		for _, module := range imported.Modules {
			names = append(names, module+"."+imported.Attribute)
		}
		if len(imported.Modules) == 0 {
			names = append(names, imported.Attribute)
		}
		for _, symbol := range imported.Symbols {
			names = append(names, imported.Path+"."+symbol)
		}
		if len(imported.Symbols) == 0 {
			names = append(names, imported.Path)
		}
	}
	var symbols []string
	for _, name := range names {
		if !strings.Contains(name, "://") {
			symbols = append(symbols, strings.Trim(dotted().Replace(name), ". \t"))
		}
	}
	return symbols
}

// platformsOf returns the platforms on which the Go packages of an entry have the flaw.
func platformsOf(affected osvAffected) (platforms []string) {
	orAny := func(names []string) []string {
		if len(names) == 0 {
			return []string{"*"}
		}
		return names
	}
	for _, imported := range decodeLoosely[ecosystemFields](affected.Ecosystem).Imports {
		if imported.Path == "" {
			continue
		}
		for _, system := range orAny(imported.GOOS) {
			for _, processor := range orAny(imported.GOARCH) {
				platforms = append(platforms, system+"/"+processor)
			}
		}
	}
	return platforms
}

// commitURL matches a commit's page on the common forges. Its groups are the
// repository, the forge's word for a commit, and the hash.
var commitURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(https?://[^?#\s]+?)(/pull/\d+/commits/|/commits?/|/\+/)([0-9a-fA-F]{7,64})\b`)
})

// fixCommits returns the URLs of the commits that a record cites, one spelling each.
func fixCommits(references []osvReference, affected []osvAffected) []string {
	var commits []string
	add := func(address string) {
		if !strings.Contains(address, "/commit") && !strings.Contains(address, "/+/") {
			return
		}
		if parts := commitURL().FindStringSubmatch(strings.TrimSpace(address)); parts != nil {
			repository, word := strings.TrimSuffix(parts[1], ".git"), parts[2]
			if strings.HasPrefix(word, "/pull/") {
				word = "/commit/"
			}
			commits = append(commits, repository+word+strings.ToLower(parts[3]))
		}
	}
	for _, entry := range affected {
		for _, versions := range entry.Ranges {
			for _, event := range versions.Events {
				if versions.isGit() && event.Fixed != "" {
					add(strings.TrimRight(strings.Replace(versions.Repo, "git://", "https://", 1), "/") + "/commit/" + event.Fixed)
				}
			}
		}
	}
	for _, reference := range references {
		if reference.Type != "INTRODUCED" {
			add(reference.URL)
		}
	}
	return distinct(commits)
}
