// Package scanreport reads other scanners' reports and SBOMs, which it tells
// apart by their content. A report is untrusted text.
package scanreport

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"salve/internal/textfile"
	"salve/internal/vuln"
)

// MaxSize is the size in bytes of the largest report that is read.
const MaxSize = 256 << 20

// Stdin is the path that stands for standard input.
const Stdin = "-"

// A Report is what one file says.
type Report struct {
	// File is the path that was read.
	File string
	// Tool is the scanner's name, or the SBOM format's.
	Tool string
	// Host names the machine or image that was scanned. It is empty for a project.
	Host string
	// Findings has one for each flaw record and package. Twin records are not merged.
	Findings []Finding
	// Entries is the number of findings as the tool counts them.
	Entries int
	// Packages are those that the file lists, which for some tools are only the
	// ones with findings.
	Packages []vuln.Package
	// SBOM is set when Packages have yet to be matched against advisories.
	SBOM      bool
	Unchecked []vuln.Unchecked
	// Bare are the SBOM's packages that have a name and a version but no purl. They
	// are among Unchecked, for want of an ecosystem.
	Bare []vuln.Package
	// Notices tell of whatever else the file holds, and salve passes over.
	Notices []string
}

// A Finding is one flaw in one package, as the tool described it.
type Finding struct {
	vuln.Advisory
	// Package has no version if the tool gives none. Range then says which
	// versions are affected.
	Package vuln.Package
	Range   Range
	// Vectors are CVSS vectors, from tools that give no score.
	Vectors []string
	// Errata are the distribution's advisories that fix the flaw.
	Errata []string
	// System is set for a package of the operating system. Its name is the binary
	// package's, and its version has the epoch.
	System bool
}

// Read reads the report in a file or a pipe. It knows the general scanners and SBOMs,
// and the given formats.
func Read(path string, formats ...Format) (*Report, error) {
	name := path
	if path == Stdin {
		name = "stdin"
	}
	data, err := readAll(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	var report *Report
	if err == nil {
		report, err = Parse(name, data, formats...)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the report %s: %w", name, err)
	}
	return report, nil
}

func readAll(path string) ([]byte, error) {
	tooLarge := fmt.Errorf("%w: the limit is %d MiB", textfile.ErrTooLarge, MaxSize>>20)
	file := os.Stdin
	if path != Stdin {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if len(data) > MaxSize {
		return nil, tooLarge
	}
	return data, err
}

// Parse reads a report's bytes. Its packages are placed in the file of that name.
func Parse(name string, data []byte, formats ...Format) (*Report, error) {
	text, err := textfile.Text(data)
	if err != nil {
		return nil, err
	}
	read, err := recognise(text, formats)
	if err != nil {
		if documents := unwrap(text); len(documents) > 0 {
			return parseAll(name, documents, formats)
		}
		return nil, err
	}
	r := &Report{File: name}
	if err := r.fill(read, text); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Report) fill(read reader, text []byte) error {
	if err := read(r, text); err != nil {
		return fmt.Errorf("as %s: %w", r.Tool, err)
	}
	for _, f := range r.Findings {
		if f.ID == "" {
			return fmt.Errorf("as %s: a finding in %q has no id; generate the report again", r.Tool, f.Package.Name)
		}
	}
	return nil
}

// Rename gives the report's file another name, wherever it is named.
func (r *Report) Rename(file string) {
	r.File = file
	for i := range r.Findings {
		r.Findings[i].Package.File = file
	}
	for i := range r.Packages {
		r.Packages[i].File = file
	}
	for i := range r.Unchecked {
		r.Unchecked[i].File = file
	}
}
