//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"text/tabwriter"
)

const fewPins, manyPins = 150, 1500

func compareSpeed(out io.Writer, t *tools, _ []string) error {
	pins, err := choosePins(filepath.Join(t.advisories(), "PyPI", "all.zip"), manyPins)
	if err != nil {
		return err
	}
	sizes := []int{fewPins, manyPins}
	var results [][]measurement
	for _, size := range sizes {
		dir := filepath.Join(t.scratch, fmt.Sprint("pins-", size))
		if err := writeProject(dir, pins[:size]); err != nil {
			return err
		}
		measured, err := t.measure(t.scanner(dir),
			t.salve("salve --no-reach", dir, "--offline", "--no-resolve", "--no-reach"),
			t.salve("salve", dir, "--offline", "--no-resolve"))
		if err != nil {
			return err
		}
		results = append(results, measured)
	}
	for i, size := range sizes {
		if err := writeTable(out, t, fmt.Sprint(size, " pins"), results[i]); err != nil {
			return err
		}
	}
	for i, few := range results[0] {
		fmt.Fprintf(out, "%s: %d times the pins took %.1f times as long\n",
			few.label, manyPins/fewPins, results[1][i].wall.Seconds()/few.wall.Seconds())
	}
	return nil
}

// compareProject lets salve download source in its untimed first run.
func compareProject(out io.Writer, t *tools, args []string) error {
	if len(args) == 0 {
		return errors.New("name a project's folder")
	}
	dir, flags := args[0], args[1:]
	measured, err := t.measure(t.scanner(dir), t.salve("salve", dir, flags...))
	if err != nil {
		return err
	}
	return writeTable(out, t, dir, measured)
}

// writeTable takes osv-scanner's measurement first, and then salve's. The count
// of findings shows whether they did the same work.
func writeTable(out io.Writer, t *tools, title string, measured []measurement) error {
	fmt.Fprintf(out, "%s (median of %d runs, %d cores, %s/%s)\n", title, t.runs, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "command\tfindings\twall time\tpeak memory\tspeed\tmemory")
	peer := measured[0]
	for i, m := range measured {
		read := readSalve
		if i == 0 {
			read = readScanner
		}
		scan, err := read(m.output)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%d\t%.3f s\t%.0f MB\t%.1fx\t%.2fx\n", m.label, len(scan.findings), m.wall.Seconds(),
			m.megabytes(), peer.wall.Seconds()/m.wall.Seconds(), float64(m.peakBytes)/float64(peer.peakBytes))
	}
	fmt.Fprintln(table)
	return table.Flush()
}
