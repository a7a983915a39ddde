package pypi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lang/python/pep508"
	"salve/internal/lang/python/pypi/simple"
)

// largeWheel is the size past which a smaller platform's wheel is read. The
// difference is native code, which the analysis gains little from.
const largeWheel = 50 << 20

// A kind is a sort of file. Lower is better for reading a release's code.
type kind int

const (
	pureWheel kind = iota
	linuxWheel
	macWheel
	windowsWheel
	otherWheel
	sdist
	python2Wheel
)

func someHasPrefix(tags []string, prefixes ...string) bool {
	return slices.ContainsFunc(tags, func(tag string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(tag, prefix) })
	})
}

func kindOf(file simple.File) kind {
	tags, isWheel := file.Tags()
	switch {
	case !isWheel:
		return sdist
	case !slices.ContainsFunc(tags.Pythons, func(tag string) bool {
		return strings.HasPrefix(strings.TrimLeft(tag, "abcdefghijklmnopqrstuvwxyz"), "3")
	}):
		return python2Wheel
	case !someHasPrefix(tags.Pythons, "py3", "cp3"):
		return otherWheel
	case slices.Contains(tags.Platforms, "any"):
		return pureWheel
	case someHasPrefix(tags.Platforms, "manylinux", "musllinux", "linux"):
		return linuxWheel
	case someHasPrefix(tags.Platforms, "macosx"):
		return macWheel
	case someHasPrefix(tags.Platforms, "win"):
		return windowsWheel
	}
	return otherWheel
}

// platformDistance counts the ways in which a file departs from the commonest platform.
func platformDistance(file simple.File) int {
	count := 0
	for _, usual := range []bool{
		!file.Yanked,
		!strings.Contains(file.Filename, "musllinux"),
		strings.Contains(file.Filename, "x86_64") || strings.Contains(file.Filename, "amd64"),
		!strings.Contains(file.Filename, "t-manylinux"), // a free-threaded build
		!strings.HasSuffix(file.Filename, ".zip"),
	} {
		if !usual {
			count++
		}
	}
	return count
}

// pythonMinor returns 12 for cp312 or py312, and 0 when the tag has none.
func pythonMinor(tag string) int {
	minor, _ := strconv.Atoi(tag[min(3, len(tag)):])
	return minor
}

func newestPython(file simple.File) int {
	tags, _ := file.Tags()
	newest := 0
	for _, tag := range tags.Pythons {
		newest = max(newest, pythonMinor(tag))
	}
	return newest
}

// byPreference is a total order, so the choice does not depend on the listing's.
func byPreference(a, b simple.File) int {
	if order := cmp.Or(cmp.Compare(kindOf(a), kindOf(b)), cmp.Compare(platformDistance(a), platformDistance(b))); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(newestPython(b), newestPython(a)), strings.Compare(b.Filename, a.Filename))
}

func bySize(a, b simple.File) int {
	return cmp.Or(cmp.Compare(a.Size, b.Size), strings.Compare(b.Filename, a.Filename))
}

// choose takes one file of each release, all of the same kind if it can.
func choose(releases ...[]simple.File) []simple.File {
	for k := pureWheel; k <= python2Wheel; k++ {
		chosen := bestOfKind(releases, k, byPreference)
		if k >= linuxWheel && k <= otherWheel && slices.ContainsFunc(chosen, func(f simple.File) bool { return f.Size > largeWheel }) {
			for other := linuxWheel; other <= windowsWheel; other++ {
				if smallest := bestOfKind(releases, other, bySize); smallest != nil && totalSize(smallest) < totalSize(chosen) {
					chosen = smallest
				}
			}
		}
		if chosen != nil {
			return chosen
		}
	}
	var chosen []simple.File
	for _, files := range releases {
		chosen = append(chosen, choose(files)...)
	}
	return chosen
}

// bestOfKind returns nil unless every release has a file of kind k.
func bestOfKind(releases [][]simple.File, k kind, order func(a, b simple.File) int) []simple.File {
	var best []simple.File
	for _, files := range releases {
		files = slices.DeleteFunc(slices.Clone(files), func(f simple.File) bool { return kindOf(f) != k })
		if len(files) == 0 {
			return nil
		}
		best = append(best, slices.MinFunc(files, order))
	}
	return best
}

func totalSize(files []simple.File) (size int64) {
	for _, file := range files {
		size += file.Size
	}
	return size
}

// supports reports whether a Requires-Python value admits python. Installers
// ignore one that they cannot read.
func supports(requiresPython string, python pep508.Version) bool {
	specifier, _ := pep508.ParseSpecifier(requiresPython)
	return specifier.Allows(python)
}

// installs reports whether CPython on x86-64 Linux could install the file.
func installs(file simple.File, python pep508.Version) bool {
	tags, isWheel := file.Tags()
	if file.Yanked || !isWheel {
		return !file.Yanked
	}
	major, minor := strconv.Itoa(python.Segment(0)), python.Segment(1)
	return slices.ContainsFunc(tags.Platforms, func(tag string) bool {
		return tag == "any" || strings.HasSuffix(tag, "_x86_64") && someHasPrefix([]string{tag}, "manylinux", "linux")
	}) && slices.ContainsFunc(tags.Pythons, func(tag string) bool {
		if strings.HasPrefix(tag, "py"+major) || strings.HasPrefix(tag, "cp"+major) && slices.Contains(tags.ABIs, "abi3") {
			return pythonMinor(tag) <= minor
		}
		return strings.HasPrefix(tag, "cp"+major) && pythonMinor(tag) == minor
	})
}
