package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A method stands for all its overloads. Its release is "group:artifact:version".
type method struct{ release, symbol string }

func (m method) compare(other method) int {
	return cmp.Or(strings.Compare(m.release, other.release), strings.Compare(m.symbol, other.symbol))
}

// A coverage is the dependencies' methods, each list in order.
type coverage struct{ ran, never []method }

func coverageFrom(ran map[method]bool) (c coverage) {
	for _, m := range slices.SortedFunc(maps.Keys(ran), method.compare) {
		if ran[m] {
			c.ran = append(c.ran, m)
		} else {
			c.never = append(c.never, m)
		}
	}
	return c
}

// sample takes up to n methods that ran and n that did not from each release, always the same ones.
func (c coverage) sample(n int) coverage {
	take := func(all []method) (taken []method) {
		shuffled, counts := slices.Clone(all), map[string]int{}
		random := rand.New(rand.NewPCG(1, 1))
		random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		for _, m := range shuffled {
			if counts[m.release]++; counts[m.release] <= n {
				taken = append(taken, m)
			}
		}
		slices.SortFunc(taken, method.compare)
		return taken
	}
	return coverage{take(c.ran), take(c.never)}
}

// write makes the files stem.ran and stem.never, with a release, a tab and a symbol on each line.
func (c coverage) write(stem string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(stem), 0o755), writeMethods(stem+".ran", c.ran), writeMethods(stem+".never", c.never))
}

func writeMethods(file string, methods []method) error {
	var text []byte
	for _, m := range methods {
		text = fmt.Appendf(text, "%s\t%s\n", m.release, m.symbol)
	}
	if err := os.WriteFile(file+".part", text, 0o644); err != nil {
		return err
	}
	return os.Rename(file+".part", file)
}

func readCoverage(stem string) (c coverage, err error) {
	if c.ran, err = readMethods(stem + ".ran"); err == nil {
		c.never, err = readMethods(stem + ".never")
	}
	return c, err
}

func readMethods(file string) (methods []method, _ error) {
	text, err := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		release, symbol, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		methods = append(methods, method{release, symbol})
	}
	return methods, err
}
