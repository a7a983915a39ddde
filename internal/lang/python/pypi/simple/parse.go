package simple

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/html"
)

// Accept is the header that asks for a listing, in JSON where there is one.
const Accept = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"

// Parse reads a listing that came from base. Links are made absolute, and only
// a listing on disk may link to files on disk.
func Parse(page []byte, base *url.URL) ([]File, error) {
	page = bytes.TrimSpace(bytes.TrimPrefix(page, []byte("\uFEFF")))
	if bytes.HasPrefix(page, []byte("{")) {
		return parseJSON(page, base)
	}
	return parseHTML(page, base), nil
}

func parseJSON(page []byte, base *url.URL) ([]File, error) {
	var listing struct {
		Meta struct {
			APIVersion string `json:"api-version"`
		}
		Files []struct {
			Filename, URL  string
			Hashes         map[string]string
			Size           int64
			RequiresPython string `json:"requires-python"`
			Yanked         any
			Metadata       any `json:"core-metadata"`
			OldMetadata    any `json:"dist-info-metadata"`
		}
	}
	if err := json.Unmarshal(page, &listing); err != nil {
		return nil, fmt.Errorf("the listing is not valid JSON: %w", err)
	}
	if major, _, _ := strings.Cut(listing.Meta.APIVersion, "."); major != "" && major != "1" {
		return nil, fmt.Errorf("the listing has API version %q, and salve reads version 1", listing.Meta.APIVersion)
	}
	if listing.Files == nil {
		return nil, errors.New(`the listing has no "files"`)
	}
	files := make([]File, 0, len(listing.Files))
	for _, entry := range listing.Files {
		file, ok := link(base, base, entry.URL)
		if !ok {
			continue
		}
		file.Filename = cmp.Or(entry.Filename, file.Filename)
		file.Digest = cmp.Or(bestDigest(entry.Hashes), file.Digest)
		file.Size, file.RequiresPython = entry.Size, entry.RequiresPython
		file.Yanked = entry.Yanked != nil && entry.Yanked != false
		if entry.Metadata == nil {
			entry.Metadata = entry.OldMetadata
		}
		file.HasMetadata = entry.Metadata != nil && entry.Metadata != false
		if hashes, ok := entry.Metadata.(map[string]any); ok {
			sum, _ := hashes["sha256"].(string)
			file.MetadataDigest = bestDigest(map[string]string{"sha256": sum})
		}
		files = append(files, file)
	}
	return files, nil
}

func parseHTML(page []byte, origin *url.URL) []File {
	var files []File
	base := origin
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		tag := tokens.Token()
		attributes := map[string]string{}
		for _, attribute := range tag.Attr {
			attributes[attribute.Key] = attribute.Val
		}
		if tag.Data == "base" {
			stated, _ := origin.Parse(attributes["href"]) // A bad one is ignored.
			base = cmp.Or(stated, origin)
		}
		if file, ok := link(origin, base, attributes["href"]); ok && tag.Data == "a" {
			_, file.Yanked = attributes["data-yanked"]
			file.RequiresPython = attributes["data-requires-python"]
			metadata := cmp.Or(attributes["data-core-metadata"], attributes["data-dist-info-metadata"])
			file.HasMetadata, file.MetadataDigest = metadata != "" && metadata != "false", statedDigest(metadata)
			files = append(files, file)
		}
	}
	return files
}

func link(origin, base *url.URL, href string) (File, bool) {
	target, err := base.Parse(strings.TrimSpace(href))
	if err != nil || href == "" {
		return File{}, false
	}
	local := target.Scheme == "file" && origin.Scheme == "file"
	if !local && target.Scheme != "https" && target.Scheme != "http" {
		return File{}, false
	}
	digest := statedDigest(target.Fragment)
	target.Fragment, target.RawFragment = "", ""
	return File{Filename: path.Base(target.Path), URL: target.String(), Digest: digest}, true
}

// statedDigest reads "algorithm=hex".
func statedDigest(text string) string {
	text, _, _ = strings.Cut(text, "&")
	algorithm, sum, _ := strings.Cut(text, "=")
	return bestDigest(map[string]string{strings.ToLower(algorithm): sum})
}

// bestDigest prefers SHA-256, which lockfiles use, and then the strongest.
func bestDigest(hashes map[string]string) string {
	for _, algorithm := range []string{"sha256", "sha512", "sha384", "sha224", "sha1", "md5"} {
		if sum := hashes[algorithm]; sum != "" {
			return algorithm + ":" + strings.ToLower(sum)
		}
	}
	return ""
}
