package manager

import (
	"fmt"
	"regexp"
	"strings"

	"salve/internal/deploy"
	"salve/internal/skill/deps/edit"
	"salve/internal/vuln"
)

var releasePart = regexp.MustCompile(`^\d+(\.\d+){0,2}`)

// Newest returns a runtime's version with three numbers. A tag such as 3.11 follows
// its series, so the numbers that it leaves out are taken to be high.
func Newest(r deploy.Runtime) string {
	version := releasePart.FindString(r.Version)
	return version + strings.Repeat(".999", 2-strings.Count(version, "."))
}

// BlockRuntime is the error for a release that the deployment cannot run. The demand
// reads like "x 2.0 needs Python >=3.10".
func BlockRuntime(demand string, r deploy.Runtime) error {
	place := r.File
	if r.Line > 0 {
		place += fmt.Sprintf(":%d", r.Line)
	}
	return Block(Runtime, "%s, and %s has %s", demand, place, r.Version)
}

// MovePins rewrites "name@version", or "name@vversion", where a script installs the package so.
func (p Project) MovePins(pkg vuln.Package, to string) error {
	pin := regexp.MustCompile(`(?m)[\s"']` + regexp.QuoteMeta(pkg.Name) + `(?:/[\w./-]+)?@v?(` + regexp.QuoteMeta(pkg.Version) + `)(?:$|[^\w.+-])`)
	for _, script := range p.Scripts {
		data, err := p.Read(script)
		if err != nil {
			return err
		}
		file := edit.Open(data)
		var changes []edit.Change
		for _, match := range pin.FindAllStringSubmatchIndex(file.Text, -1) {
			changes = append(changes, edit.Change{Start: match[2], End: match[3], With: to})
		}
		if len(changes) > 0 {
			if err := p.Write(script, file.Apply(changes...)); err != nil {
				return err
			}
		}
	}
	return nil
}
