package usage

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
)

// isForked reports whether the project may start one of its own modules as a program.
func (a *Analysis) isForked(m *module) bool {
	importers, _ := a.solver.Importers(m.File)
	return m.Package.IsProject() && len(importers) == 0 && m.signs&Server == 0 && a.project.loads("node:child_process", "node:worker_threads", "execa") &&
		(a.solver.Mentions(program.ModuleName("", path.Base(m.Path))) || !summary.IsWord(program.ModuleName("", path.Base(m.Path))))
}

func (u *unit) loads(names ...string) bool {
	return slices.ContainsFunc(u.imports, func(root *imported) bool { return slices.Contains(names, root.origin.name) })
}

var (
	fileWriter = regexp.MustCompile(`^((write|append|output|copy|to)(File|Json|JSON)|createWriteStream|rename|mv|move|cp)(Sync)?$`)
	uploaders  = strings.Fields("multer formidable busboy multiparty express-fileupload koa-body @fastify/multipart")
)

func (u *unit) takesUploads() bool {
	return u.loads(uploaders...) || len(u.named["FileInterceptor"])+len(u.named["FilesInterceptor"]) > 0
}

// writesFiles reports whether an attacker's data may come to be in a file.
func (u *unit) writesFiles() bool {
	if u.writes == nil {
		u.writes = new(u.takesUploads() || u.loads("node:child_process", "execa", "lowdb") || slices.ContainsFunc(slices.Collect(maps.Keys(u.named)), fileWriter.MatchString))
	}
	return *u.writes
}

// writtenFiles returns the last parts of the strings that the project makes paths of, where it writes a file.
func (a *Analysis) writtenFiles() []string {
	if a.written == nil {
		a.written = []string{}
		t := a.newTracer(nil, func(*module) bool { return true })
		for _, c := range a.project.calls {
			if slices.ContainsFunc(c.nodes, func(v *value) bool {
				return fileWriter.MatchString(v.step) || v.origin != nil && slices.Contains(uploaders, v.origin.name)
			}) {
				t.to(cursor{state: state{unit: a.project}}, c.argument(0))
				if slices.ContainsFunc(c.nodes, func(v *value) bool { return strings.HasPrefix(v.step, "rename") || strings.HasPrefix(v.step, "copy") }) {
					t.to(cursor{state: state{unit: a.project}}, c.argument(1))
				}
			}
		}
		t.exhaustive = true
		t.run()
		a.written = append(a.written, t.texts...)
	}
	return a.written
}
