package pypi

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/python/pep508"
	"salve/internal/lists"
)

// Requires returns what a release is known to require, without building it.
func (c *Client) Requires(ctx context.Context, name, version string, indexes []string) ([]pep508.Requirement, error) {
	name, err := checkName(name)
	if err != nil {
		return nil, err
	}
	m, err := c.metadata(ctx, c.scope(indexes), name, version)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", name, version, err)
	}
	var all []pep508.Requirement
	for _, text := range m.Requires {
		if parsed, err := pep508.Parse(missingComma.ReplaceAllString(text, "$1,$2")); err == nil {
			all = append(all, parsed)
		}
	}
	return all, nil
}

// Hashes returns the digest of every file of a release, each "algorithm:hex"
// and sorted. A file for which the index gives none that pip takes is downloaded.
func (c *Client) Hashes(ctx context.Context, name, version string, indexes []string) ([]string, error) {
	name, err := checkName(name)
	if err != nil {
		return nil, err
	}
	files, err := c.releaseFiles(ctx, c.scope(indexes), name, version)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", name, version, err)
	}
	var hashes []string
	for _, file := range files {
		if algorithm, _, _ := strings.Cut(file.Digest, ":"); !slices.Contains([]string{"sha256", "sha384", "sha512"}, algorithm) {
			digest := sha256.New()
			if err := c.fetch(ctx, artifact{File: file}, digest); err != nil {
				return nil, fmt.Errorf("%s: %w", file.Filename, err)
			}
			file.Digest = fmt.Sprintf("sha256:%x", digest.Sum(nil))
		}
		hashes = append(hashes, file.Digest)
	}
	return lists.Set(hashes), nil
}
