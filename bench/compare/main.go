//go:build unix

// Compare runs salve beside osv-scanner, govulncheck or Maven, on the same
// advisory data. Run it with -h for the comparisons.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
)

// A comparison writes its report to out. To add one, list it in comparisons.
type comparison struct {
	name, args, purpose string
	run                 func(out io.Writer, tools *tools, args []string) error
}

var comparisons = []comparison{
	{"speed", "", "time and memory to match 150 and 1,500 pins", compareSpeed},
	{"calls", "", "the same for a triage through 10 MB of imported code", compareCalls},
	{"project", "DIR [SALVE FLAG...]", "time and memory of a whole triage", compareProject},
	{"applications", "DIR...", "CPU time and memory of a first triage and after edits, and the guesses", compareApplications},
	{"findings", "DIR...", "findings that only one of the two reports", compareFindings},
	{"pins", "", "the same for the 1,500 pins that speed matches", comparePins},
	{"labelled", "DIR...", "salve's verdicts beside the labels of those services", scoreLabelled},
	{"go", "DIR...", "Go verdicts and their time, beside govulncheck's", compareGo},
	{"maven", "DIR...", "the resolved packages and their time, beside mvn's", compareMaven},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func run() error {
	var tools tools
	flag.StringVar(&tools.salvePath, "salve", "bin/salve", "the salve binary")
	flag.StringVar(&tools.scannerPath, "osv-scanner", os.Getenv("OSV_SCANNER"), "the osv-scanner binary (default $OSV_SCANNER)")
	flag.StringVar(&tools.govulncheckPath, "govulncheck", "", "the govulncheck binary, for the go comparison")
	flag.StringVar(&tools.data, "data", os.Getenv("SALVE_TEST_DATA"), "a folder with osv/<Ecosystem>/all.zip (default $SALVE_TEST_DATA)")
	flag.BoolVar(&tools.heldOut, "held-out", false, "also score the labelled services that are held out")
	flag.IntVar(&tools.runs, "runs", 5, "timed runs of each command")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: compare [FLAG...] COMPARISON")
		for _, c := range comparisons {
			fmt.Fprintf(os.Stderr, "  %-28s  %s\n", c.name+" "+c.args, c.purpose)
		}
		flag.PrintDefaults()
	}
	flag.Parse()
	i := slices.IndexFunc(comparisons, func(c comparison) bool { return c.name == flag.Arg(0) })
	if i < 0 || tools.runs < 1 {
		flag.Usage()
		return errors.New("name a comparison, and at least one run")
	}
	scratch, err := os.MkdirTemp("", "salve-compare-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := tools.prepare(scratch); err != nil {
		return err
	}
	return comparisons[i].run(os.Stdout, &tools, flag.Args()[1:])
}
