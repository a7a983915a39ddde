package stig

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"

	"salve/internal/host"
	"salve/internal/textfile"
)

const (
	maxDocumentBytes = 256 << 20
	documentDir      = host.StateDir + "/content"
)

// A Document is SCAP content or a tailoring file.
type Document struct {
	Path string `json:"path"`
	// SHA256 is set for a file on salve's machine. Otherwise it is on each host.
	SHA256 string `json:"sha256,omitempty"`
}

// findDocument returns the file at name on this machine. If there is none, an
// absolute name is taken to be a path on the hosts.
func findDocument(name string) (Document, error) {
	data, err := textfile.ReadBytes(name, maxDocumentBytes)
	if errors.Is(err, fs.ErrNotExist) && path.IsAbs(name) {
		return Document{Path: name}, nil
	} else if err != nil {
		return Document{}, err
	}
	absolute, err := filepath.Abs(name)
	return Document{Path: absolute, SHA256: digest(data)}, err
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// uploadScript also removes the copies that no run has used for a month.
const uploadScript = `set -e
mkdir -p -m 700 "${1%/*/*}" "${1%/*}"
find "${1%/*}" -type f -mtime +30 -delete
gzip -d >"$1.$$" || { rm -f "$1.$$"; exit 1; }
mv "$1.$$" "$1"`

// place returns the document's path on the host, and copies it there if need be.
func (t *target) place(ctx context.Context, d Document) (string, error) {
	if d.SHA256 == "" {
		found, err := t.Output(ctx, host.Script(`[ ! -f "$1" ] || echo found`, d.Path))
		if err == nil && found == "" {
			err = host.Hinted(fmt.Errorf("%s is neither here nor on %s", d.Path, t.Name()), "distributions keep their content in /usr/share/xml/scap/ssg/content")
		}
		return d.Path, err
	}
	placed := documentDir + "/" + d.SHA256 + ".xml"
	if found, err := t.Output(ctx, host.Script(`[ ! -f "$1" ] || { touch "$1"; echo found; }`, placed)); err != nil || found != "" {
		return placed, err
	}
	data, err := textfile.ReadBytes(d.Path, maxDocumentBytes)
	if err != nil {
		return "", err
	}
	if digest(data) != d.SHA256 {
		return "", fmt.Errorf("%s has changed since the run began", d.Path)
	}
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if _, err := packer.Write(data); err != nil || packer.Close() != nil {
		return "", fmt.Errorf("cannot compress %s", d.Path)
	}
	upload := host.Script(uploadScript, placed)
	upload.Stdin = packed.Bytes()
	if _, err := t.Output(ctx, upload); err != nil {
		return "", fmt.Errorf("cannot copy %s to %s: %w", d.Path, t.Name(), err)
	}
	return placed, nil
}
