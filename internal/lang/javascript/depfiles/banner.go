package depfiles

import (
	"bytes"
	"cmp"
	"iter"
	"path"
	"regexp"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

const copiedIn = "a copy of it lies in the project"

var (
	isMinified = lockfile.Ending(".min.js", "-min.js", ".min.mjs")
	// banner matches a line of a comment that starts with a name and a version, as in
	// "/*! jQuery v3.6.0 | (c)". A version that something "requires" does not start its line.
	banner = regexp.MustCompile(`(?m)^[\s/*!]*(?:@(?:license|preserve)\s+)?([A-Za-z@][\w./@ -]{0,40}?)[\s,:-]+(?:[Vv]ersion:?\s*|v)?(\d+\.\d+\.\d+(?:-(?:alpha|beta|rc)[.\d]*\d)?)(?:$|[^+\d.]|\.\s)`)
	// These libraries state their version apart from their name.
	momentVersion = regexp.MustCompile(`//! (moment(?:-timezone)?)\.js\s+//! version : (\d+\.\d+\.\d+)`)
	lodashVersion = regexp.MustCompile(`(?:VERSION\s*=\s*['"]|=")([34]\.\d+\.\d+)['"]`)
	// builtFolders hold what the project's own build wrote.
	builtFolders = strings.Fields("dist build out .output")
)

// headerSize is how much of a file's start, and of a licence comment, is searched for a banner.
const headerSize = 600

// readBanners finds the libraries that were copied into the project, by the comments
// that minifiers keep and by their files' names.
func readBanners(f lockfile.File) (lockfile.Result, error) {
	var result lockfile.Result
	base := path.Base(f.Path)
	stem, named := buildWords.ReplaceAllString(base, ""), versionedName.FindStringSubmatch(base)
	if named != nil {
		stem = named[1]
	}
	// Only then is a name that is not well known taken for a library's.
	looksCopied := lockfile.VendorFolder(f.Path) != "" || (isMinified(base) || named != nil) && lockfile.FolderNamed(f.Path, builtFolders) == ""
	identified := false
	seen := map[string]bool{}
	for offset, comment := range headers(f.Text) {
		for _, s := range scriptsIn(comment, f.Text[offset:]) {
			isFile := libraryName(s.name) == libraryName(stem) || libraryKey(s.name) == libraryKey(stem)
			if seen[s.name+" "+s.version] || s.guessed && (!isFile || !looksCopied) || isOwn(f, s.name) {
				continue
			}
			if s.guessed {
				s.name = strings.ToLower(stem)
			}
			seen[s.name+" "+s.version], identified = true, true
			pkg := s.at(f, 1+bytes.Count(f.Text[:offset], []byte("\n")), copiedIn)
			// A bundle is most likely built from the locked packages.
			if isFile || looksCopied && offset == 0 {
				result.Packages = append(result.Packages, pkg)
			} else {
				result.Copies = append(result.Copies, pkg)
			}
		}
	}
	_, isKnown := libraries[libraryKey(stem)]
	switch {
	case identified || !looksCopied || isOwn(f, stem):
	case named != nil:
		script{name: libraryName(stem), version: named[2], guessed: !isKnown}.addTo(&result, f, 1, copiedIn)
	case isKnown && pin(path.Base(path.Dir(f.Path))) != "":
		script{name: libraryName(stem), version: pin(path.Base(path.Dir(f.Path)))}.addTo(&result, f, 1, copiedIn)
	case isMinified(base) && !hasSource(f, stem) || isKnown:
		result.Unchecked = append(result.Unchecked, vuln.Unchecked{File: cmp.Or(lockfile.VendorFolder(f.Path), path.Dir(f.Path)), Dev: lockfile.IsForDevelopers(f.Path),
			Why: "it holds copied scripts that state no name and version; install them with a package manager to have them checked"})
	}
	return result, nil
}

// hasSource reports whether the script that a minified one was made from lies beside it.
func hasSource(f lockfile.File, stem string) bool {
	_, err := f.Open(f.Beside(stem + ".js"))
	return err == nil
}

// headers yields the comments that a script starts with, and the licence comments
// further on, with their offsets.
func headers(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		if !yield(0, leadingComments.Find(text[:min(len(text), headerSize)])) {
			return
		}
		for offset := 1; offset < len(text); offset++ {
			next := bytes.Index(text[offset:], []byte("/*"))
			if next < 0 {
				return
			}
			offset += next
			comment, _, _ := bytes.Cut(text[offset:min(len(text), offset+headerSize)], []byte("*/"))
			if (bytes.HasPrefix(comment, []byte("/*!")) || bytes.Contains(comment, []byte("@license"))) && !yield(offset, comment) {
				return
			}
			offset += len(comment)
		}
	}
}

var leadingComments = regexp.MustCompile(`^(?s:\s*(?://[^\n]*|/\*.*?(?:\*/|$)))*`)

// scriptsIn returns the libraries that a comment names. rest is the file from there on.
func scriptsIn(comment, rest []byte) []script {
	if match := momentVersion.FindSubmatch(comment); match != nil {
		return []script{{name: string(match[1]), version: string(match[2])}}
	}
	if bytes.Contains(comment, []byte("lodash.com/")) && !banner.Match(bytes.ReplaceAll(comment, []byte("Underscore"), []byte("("))) {
		if match := lodashVersion.FindSubmatch(rest); match != nil {
			return []script{{name: "lodash", version: string(match[1])}}
		}
	}
	var scripts []script
	for _, match := range banner.FindAllSubmatch(comment, -1) {
		s := script{name: string(match[1]), version: string(match[2]), guessed: true}
		if known, ok := libraries[libraryKey(s.name)]; ok {
			s.name, s.guessed = known, false
		}
		// React's packages share one banner, and give their file's name below it.
		if s.name == "react" && bytes.Contains(comment, []byte("react-dom")) {
			s.name = "react-dom"
		} else if s.name == "react" && !bytes.Contains(comment, []byte("react.")) {
			continue
		}
		scripts = append(scripts, s)
	}
	return scripts
}
