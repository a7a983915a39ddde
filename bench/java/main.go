// Command java checks salve's Java reachability against what real applications execute.
//
// Each argument is a checkout that Maven has compiled. Its case, in cases/, uses it under
// JaCoCo's agent, and salve is then asked about the methods of its dependencies:
//
//	missed   methods that ran, yet salve finds no path. Must be 0.
//	cleared  methods that never ran, and to which salve finds no path. All of them is not
//	         the aim, as other inputs reach other methods.
//
// JaCoCo does not see a method that always throws before its first probe. Such a method
// counts as never run, so it cannot be found missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

type bench struct {
	salve, work, mavenSettings string
	// forms and ways are lists with commas: of source and classes, and of every and sample.
	forms, ways string
	sampleSize  int
	prepare     bool
}

func main() {
	var b bench
	cache, _ := os.UserCacheDir() // without one, the work folder is in the current one
	flag.StringVar(&b.salve, "salve", "bin/salve", "the `binary` to check")
	flag.StringVar(&b.work, "work", filepath.Join(cache, "exec-oracle-java"), "keep coverage, downloads and lists of misses in this `folder`")
	flag.StringVar(&b.mavenSettings, "maven-settings", "", "the absolute path of a settings `file` for mvn")
	flag.StringVar(&b.forms, "forms", "source,classes", "show salve the project as `source`, with its classes, or both")
	flag.StringVar(&b.ways, "ask", "every,sample", "ask about `every` method in process, about a sample through the binary, or both")
	flag.IntVar(&b.sampleSize, "sample", 25, "for each package, sample `n` methods that ran and n that did not")
	flag.BoolVar(&b.prepare, "prepare", false, "only run the applications, and write NAME.ran and NAME.never in the work folder")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, flag.Args())
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// home is salve's. It keeps what was downloaded from one run to the next.
func (b *bench) home() string     { return filepath.Join(b.work, "home") }
func (b *bench) cacheDir() string { return filepath.Join(b.home(), "cache") }

func (b *bench) run(ctx context.Context, dirs []string) (err error) {
	if len(dirs) == 0 {
		return errors.New("name the built checkouts, as in: make bench-java PROJECTS='DIR…'")
	}
	if b.work, err = filepath.Abs(b.work); err != nil {
		return err
	}
	var scores []score
	for _, dir := range dirs {
		app, err := openApplication(dir)
		if err != nil {
			return err
		}
		covered, err := b.coverageOf(ctx, app)
		if err == nil {
			err = covered.write(filepath.Join(b.work, app.name))
		}
		if err == nil && !b.prepare {
			var more []score
			more, err = b.check(ctx, app, covered)
			scores = append(scores, more...)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", app.name, err)
		}
	}
	if !b.prepare && printScores(os.Stdout, scores) > 0 {
		return fmt.Errorf("salve missed methods that ran; they are all listed in %s", filepath.Join(b.work, "*.missed"))
	}
	return nil
}
