package symbols

import (
	"errors"
	"hash/crc32"
	"io"
	"os"

	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/pypi/layout"
)

// same reports whether both releases have a file, with one content. One that was not
// downloaded is known by its checksum.
func (p pair) same(file string) (bool, error) {
	before, after := locate(p.before, file), locate(p.after, file)
	if before == "" || after == "" || p.before.Unread[file] == "" && p.after.Unread[file] == "" {
		return sameBytes(before, after)
	}
	was, errBefore := checksum(p.before, file)
	now, errAfter := checksum(p.after, file)
	return was == now, errors.Join(errBefore, errAfter)
}

func checksum(release *pydist.Distribution, name string) (string, error) {
	if sum := release.Unread[name]; sum != "" {
		return sum, nil
	}
	file, err := os.Open(locate(release, name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, file)
	return layout.Checksum(size, sum.Sum32()), err
}
