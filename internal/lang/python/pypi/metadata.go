package pypi

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"salve/internal/download"
	"salve/internal/lang/python/pypi/layout"
	"salve/internal/lists"
)

const (
	// A wheel no larger than this costs as little whole as in parts.
	smallWheel = 256 << 10
	// rangeSize is the least that one request reads of a wheel.
	rangeSize = 128 << 10
	// maxRangeSize bounds what is held of a wheel in memory.
	maxRangeSize = 32 << 20
)

// metadata returns a release's requirements, reading as little as it can.
func (c *Client) metadata(ctx context.Context, sc scope, name, version string) (m layout.Metadata, err error) {
	if sc.refusal != nil {
		return m, sc.refusal
	}
	err = c.withChoice(name, []string{"metadata", sc.key, version}, func() ([]artifact, error) {
		files, err := c.releaseFiles(ctx, sc, name, version)
		if err != nil {
			return nil, err
		}
		return artifacts(slices.MinFunc(files, byPreference)), nil
	}, func(chosen []artifact) (err error) {
		a := chosen[0]
		// Part of a file cannot be checked against its digest, so the URL counts.
		m, err = remember(c, c.cache.path("metadata", name, append(a.key(), a.URL)...), func() (layout.Metadata, error) {
			return c.readMetadata(ctx, name, a)
		})
		return err
	})
	return m, err
}

func (c *Client) readMetadata(ctx context.Context, name string, a artifact) (layout.Metadata, error) {
	if kindOf(a.File) != sdist && localPath(a.URL) == "" && readManifest(c.releaseDir(name, a)) == nil {
		// Each shortcut may be broken on a mirror; the whole file then decides.
		if m, ok := c.metadataBeside(ctx, a); ok {
			return m, nil
		}
		if a.Size == 0 || a.Size > smallWheel {
			if text, err := c.metadataByRange(ctx, name, a); err == nil {
				return layout.ParseMetadata(text), nil
			}
		}
	}
	_, release, err := c.unpacked(ctx, name, a)
	if err != nil {
		return layout.Metadata{}, err
	}
	return release.Metadata, nil
}

// metadataBeside reads the copy that an index serves beside a wheel (PEP 658).
func (c *Client) metadataBeside(ctx context.Context, a artifact) (layout.Metadata, bool) {
	if !a.HasMetadata {
		return layout.Metadata{}, false
	}
	var text bytes.Buffer
	a.Digest = a.MetadataDigest
	v := newVerifier(a)
	_, err := c.net.save(ctx, download.Request{URL: a.URL + ".metadata", Limit: layout.MaxMetadataSize}, io.MultiWriter(&text, v))
	m := layout.ParseMetadata(text.Bytes())
	return m, err == nil && v.verify() == nil && m.Name != ""
}

// metadataByRange reads METADATA out of a wheel with range requests.
func (c *Client) metadataByRange(ctx context.Context, name string, a artifact) ([]byte, error) {
	remote := c.remoteFile(ctx, a, maxRangeSize)
	if err := remote.readEnd(); err != nil {
		return nil, err
	}
	wheel, err := zip.NewReader(remote, remote.size)
	if err != nil {
		return nil, err
	}
	names := lists.Map(wheel.File, func(member *zip.File) string { return member.Name })
	path, err := layout.WheelMetadata(name, names)
	if err != nil {
		return nil, err
	}
	member := wheel.File[slices.Index(names, path)]
	if member.UncompressedSize64 > layout.MaxMetadataSize {
		return nil, download.ErrTooLarge
	}
	body, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return io.ReadAll(body)
}

// A remoteFile reads parts of a file over HTTP, and keeps them.
type remoteFile struct {
	request    func(span string) (body []byte, contentRange string, err error)
	size, held int64
	parts      []filePart
}

// remoteFile returns an artifact's file. From a server without ranges, it takes one of up to maxWhole bytes.
func (c *Client) remoteFile(ctx context.Context, a artifact, maxWhole int64) *remoteFile {
	limit := maxWhole
	return &remoteFile{request: func(span string) ([]byte, string, error) {
		var body bytes.Buffer
		resp, err := c.net.save(ctx, download.Request{URL: a.URL, Header: http.Header{"Range": {"bytes=" + span}}, Limit: limit}, &body)
		if limit = maxRangeSize; err != nil {
			return nil, "", err
		}
		return body.Bytes(), resp.Header.Get("Content-Range"), nil
	}}
}

// readEnd reads the end of the file, and so learns its size.
func (f *remoteFile) readEnd() error { return f.extend(fmt.Sprintf("-%d", rangeSize)) }

type filePart struct {
	offset int64
	data   []byte
}

var errBadRange = errors.New("the server did not send the range that was asked for")

func (f *remoteFile) extend(span string) error {
	body, contentRange, err := f.request(span)
	if err != nil {
		return err
	}
	var first, last int64
	size := int64(len(body)) // A server without ranges sends the whole file.
	if contentRange != "" {
		if _, err := fmt.Sscanf(contentRange, "bytes %d-%d/%d", &first, &last, &size); err != nil || first < 0 || last-first+1 != int64(len(body)) {
			return errBadRange
		}
	}
	if f.held += max(int64(len(body)), rangeSize); f.held > maxRangeSize {
		return download.ErrTooLarge
	}
	f.size, f.parts = size, append(f.parts, filePart{first, body})
	return nil
}

func (f *remoteFile) ReadAt(p []byte, offset int64) (int, error) {
	for n, asked := 0, false; n < len(p); {
		at := offset + int64(n)
		i := slices.IndexFunc(f.parts, func(part filePart) bool { return part.offset <= at && at-part.offset < int64(len(part.data)) })
		switch {
		case at < 0 || at >= f.size:
			return n, io.EOF
		case i >= 0:
			n += copy(p[n:], f.parts[i].data[at-f.parts[i].offset:])
			asked = false
		case asked:
			return n, errBadRange
		default:
			// Each request doubles what is held, so a long directory takes few.
			if err := f.extend(fmt.Sprintf("%d-%d", at, min(at+2*f.held, f.size)-1)); err != nil {
				return n, err
			}
			asked = true
		}
	}
	return len(p), nil
}
