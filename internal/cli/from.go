package cli

import (
	"salve/internal/inventory/scanreport"
	"salve/internal/status"
)

// readReports reads the files of --from.
func readReports(paths []string, sink status.Sink) ([]*scanreport.Report, error) {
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
				sink.Warn(describe(u))
			}
		}
		reports = append(reports, r)
	}
	return reports, nil
}
