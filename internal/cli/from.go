package cli

import (
	"path/filepath"

	"salve/internal/inventory/scanreport"
	"salve/internal/status"
)

// readReports reads the files of --from. Each is then named relative to dir, like
// every path in a result.
func readReports(dir string, paths []string, sink status.Sink) ([]*scanreport.Report, error) {
	var reports []*scanreport.Report
	for _, path := range paths {
		r, err := scanreport.Read(path)
		if err != nil {
			return nil, err
		}
		for _, notice := range r.Notices {
			sink.Warn(r.File + ": " + notice)
		}
		for _, u := range r.Unchecked {
			if u.Name == "" {
				sink.Warn(u.String())
			}
		}
		if path != scanreport.Stdin {
			r.Rename(relativeTo(dir, path))
		}
		reports = append(reports, r)
	}
	return reports, nil
}

// relativeTo returns a path from dir, or as it is where there is none.
func relativeTo(dir, path string) string {
	base, errBase := filepath.Abs(dir)
	full, errFull := filepath.Abs(path)
	if rel, err := filepath.Rel(base, full); errBase == nil && errFull == nil && err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}
