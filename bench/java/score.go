package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const missesShown = 20

// An answer is what salve says of some methods, and what that took.
type answer struct {
	dismissed map[method]bool
	took      time.Duration
	// peakMB is 0 if it was not measured.
	peakMB float64
}

// A share is how many of some methods were dismissed.
type share struct{ part, whole int }

func (s *share) add(dismissed bool) {
	if s.whole++; dismissed {
		s.part++
	}
}

func (s share) String() string {
	return fmt.Sprintf("%d of %d (%.1f%%)", s.part, s.whole, 100*float64(s.part)/float64(max(s.whole, 1)))
}

// A score compares an answer with the coverage.
type score struct {
	application, form, way string
	answer
	ran    int
	missed []method
	// clearedInUse leaves out the packages of which nothing ran, as those are the easy ones.
	cleared, clearedInUse share
}

func compare(c coverage, a answer) score {
	s, inUse := score{answer: a, ran: len(c.ran)}, map[string]bool{}
	for _, m := range c.ran {
		if inUse[m.release] = true; a.dismissed[m] {
			s.missed = append(s.missed, m)
		}
	}
	for _, m := range c.never {
		if s.cleared.add(a.dismissed[m]); inUse[m.release] {
			s.clearedInUse.add(a.dismissed[m])
		}
	}
	return s
}

// check asks salve in each chosen way, about each chosen form of an application.
func (b *bench) check(ctx context.Context, app application, covered coverage) (scores []score, err error) {
	for form := range strings.SplitSeq(b.forms, ",") {
		dir := app.dir
		if form == "source" {
			dir = filepath.Join(b.work, "source", app.name)
			if err := copySource(ctx, app.dir, dir); err != nil {
				return nil, err
			}
		} else if form != "classes" {
			return nil, fmt.Errorf("there is no form %q", form)
		}
		for way := range strings.SplitSeq(b.ways, ",") {
			fmt.Fprintf(os.Stderr, "%s: %s, %s\n", app.name, form, way)
			asked, ask := covered, b.askInProcess
			if way == "sample" {
				asked, ask = covered.sample(b.sampleSize), b.askBinary
			} else if way != "every" {
				return nil, fmt.Errorf("there is no way %q to ask", way)
			}
			said, err := ask(ctx, dir, asked)
			if err != nil {
				return nil, err
			}
			s := compare(asked, said)
			s.application, s.form, s.way = app.name, form, way
			if err := writeMethods(filepath.Join(b.work, app.name+"."+form+"."+way+".missed"), s.missed); err != nil {
				return nil, err
			}
			scores = append(scores, s)
		}
	}
	return scores, nil
}

// copySource copies a checkout, with its links, and without what Maven built.
func copySource(ctx context.Context, from, to string) error {
	if err := emptyFolder(to); err != nil {
		return err
	}
	if out, err := exec.CommandContext(ctx, "cp", "-R", from+"/.", to).CombinedOutput(); err != nil {
		return fmt.Errorf("cp: %w: %s", err, out)
	}
	return os.RemoveAll(filepath.Join(to, "target"))
}

// printScores writes a Markdown table and the first misses of each row, and returns the number of misses.
func printScores(w io.Writer, scores []score) (missed int) {
	fmt.Fprintln(w, "| Application | Read as | Methods | Missed | Cleared | Cleared, in packages that ran | Time | Peak memory |")
	fmt.Fprintln(w, "|---|---|---|--:|--:|--:|--:|--:|")
	for _, s := range scores {
		memory := ""
		if s.peakMB > 0 {
			memory = fmt.Sprintf("%.0f MB", s.peakMB)
		}
		fmt.Fprintf(w, "| %s | %s | %s | %d of %d | %s | %s | %.1f s | %s |\n",
			s.application, s.form, s.way, len(s.missed), s.ran, s.cleared, s.clearedInUse, s.took.Seconds(), memory)
	}
	for _, s := range scores {
		if missed += len(s.missed); len(s.missed) > 0 {
			fmt.Fprintf(w, "\nMissed in %s (%s, %s):\n\n", s.application, s.form, s.way)
		}
		for _, m := range s.missed[:min(len(s.missed), missesShown)] {
			fmt.Fprintf(w, "- `%s` in %s\n", m.symbol, m.release)
		}
		if more := len(s.missed) - missesShown; more > 0 {
			fmt.Fprintf(w, "- and %d more\n", more)
		}
	}
	return missed
}
