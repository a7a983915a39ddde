// Derived checks that the symbols which salve derives from a fix never dismiss
// a real call. It takes the PyPI advisories that name their functions, hides
// the names, and triages one project for each function, which calls it.
// docs/figures.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"salve/internal/lang/python/pypi"
	"salve/internal/status"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "derived:", err)
		os.Exit(1)
	}
}

func run() error {
	var b bench
	flag.StringVar(&b.salve, "salve", "bin/salve", "the salve binary")
	flag.StringVar(&b.work, "work", "", "keep the projects and the downloads in this folder (default: a temporary one)")
	data := flag.String("data", os.Getenv("SALVE_TEST_DATA"), "a folder with osv/PyPI/all.zip (default $SALVE_TEST_DATA)")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: derived [FLAG...] [ADVISORY...]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if *data == "" {
		return errors.New("give -data, or set SALVE_TEST_DATA")
	}
	records, err := readRecords(filepath.Join(*data, "osv", "PyPI", "all.zip"))
	if err != nil {
		return err
	}
	needed := minAdvisories
	if only := flag.Args(); len(only) > 0 {
		records = slices.DeleteFunc(records, func(r record) bool { return !slices.Contains(only, r.ID) })
		needed = len(only)
	}
	if b.work == "" {
		if b.work, err = os.MkdirTemp("", "salve-derived-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.work)
	}
	// Sharing salve's cache saves a second download of each release.
	if b.index, err = pypi.New(pypi.Config{CacheDir: filepath.Join(b.home(), "cache", "pypi"), Status: status.Discard}); err != nil {
		return err
	}
	var trials []trial
	for _, r := range records {
		done, err := b.try(context.Background(), r)
		if err != nil {
			return fmt.Errorf("%s: %w", r.ID, err)
		}
		for _, t := range done {
			fmt.Println(t)
		}
		trials = append(trials, done...)
	}
	sum := tallyOf(trials)
	sum.write(os.Stdout)
	return sum.check(needed)
}
