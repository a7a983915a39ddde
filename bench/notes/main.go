// Notes checks the evidence that each built-in note records. It compares the
// releases on either side of the flaw's fix, and fails unless exactly those notes
// say "fix" whose symbols cover all that changed. docs/notes.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"salve/internal/lang/all"
	"salve/internal/notes"
)

const parallelNotes = 4

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "notes:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	work := flag.String("work", "", "keep the downloads in this folder (default: a temporary one)")
	data := flag.String("data", os.Getenv("SALVE_TEST_DATA"), "a folder with osv/<Ecosystem>/all.zip (default $SALVE_TEST_DATA)")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: notes [FLAG...] [PACKAGE...]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if *data == "" {
		return errors.New("give -data, or set SALVE_TEST_DATA")
	}
	set, err := all.Languages().LoadNotes()
	if err != nil {
		return err
	}
	all := slices.DeleteFunc(set.All(), func(n notes.Note) bool { return flag.NArg() > 0 && !slices.Contains(flag.Args(), n.Package) })
	if len(all) == 0 {
		return errors.New("no built-in note is on those packages")
	}
	if *work == "" {
		if *work, err = os.MkdirTemp("", "salve-notes-"); err != nil {
			return err
		}
		defer os.RemoveAll(*work)
	}
	c, err := newChecker(filepath.Join(*data, "osv"), *work)
	if err != nil {
		return err
	}
	defer c.advisories.Close()

	found, whys := make([]notes.Evidence, len(all)), make([]string, len(all))
	var checks errgroup.Group
	checks.SetLimit(parallelNotes)
	for i, note := range all {
		checks.Go(func() (err error) {
			found[i], whys[i], err = c.check(ctx, note)
			return err
		})
	}
	if err := checks.Wait(); err != nil {
		return err
	}
	counts, wrong := map[notes.Evidence]int{}, 0
	for i, note := range all {
		counts[found[i]]++
		fmt.Printf("%s\t%s\t%s\t%s\n", note.Package, note.CVE, found[i], whys[i])
		if note.Evidence != found[i] {
			wrong++
			fmt.Fprintf(os.Stderr, "%s in %s records %q, and should record %q\n", note.CVE, note.Package, note.Evidence, found[i])
		}
	}
	fmt.Printf("%d notes: %d fix, %d release, %d advisory\n", len(all), counts[notes.EvidenceFix], counts[notes.EvidenceRelease], counts[notes.EvidenceAdvisory])
	if wrong > 0 {
		return fmt.Errorf("%d notes record other evidence than they have", wrong)
	}
	return nil
}
