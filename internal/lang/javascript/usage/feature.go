package usage

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"deps.dev/util/semver"

	"salve/internal/deploy"
	"salve/internal/lang/javascript/checkout"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// fitting returns the project's code that fits a pattern, from the folder of an application that has the package.
func (q *query) fitting(patterns []string) (files []program.File) {
	for _, code := range q.roots.Code {
		dirs := q.program.Declaring(code.Path, q.pkg.Name)
		if len(dirs) == 0 && !slices.Contains(q.program.Direct, q.pkg) {
			dirs = q.program.Declaring(code.Path, "")
		}
		if code.Inline == "" && slices.ContainsFunc(dirs, func(dir string) bool { _, fits := fitsIn(code.Path, dir, patterns); return fits }) {
			files = append(files, program.File{Package: q.program.Project, Path: code.Path})
		}
	}
	return files
}

// within returns the files that fit a pattern, and those that they import. It returns nil if there is no pattern.
func (q *query) within(patterns []string) map[string]bool {
	if len(patterns) == 0 {
		return nil
	}
	found := map[string]bool{}
	for todo := q.fitting(patterns); len(todo) > 0; todo = todo[1:] {
		if file := todo[0]; !found[file.Path] {
			found[file.Path] = true
			for _, u := range q.own {
				if m := u.modules[file]; m != nil {
					for _, imported := range m.imports {
						todo = append(todo, imported.File)
					}
				} else if _, tried := u.modules[file]; tried {
					q.unreadFile = file.Path
				}
			}
		}
	}
	return found
}

// shownAt returns the check of a clause that one of the project's lines meets.
func (a *Analysis) shownAt(step vuln.Evidence, says string) reach.Check {
	return reach.Check{Outcome: reach.Shown, Says: says, Path: a.path(way{[]vuln.Evidence{step}, true, true})}
}

func (q *query) checkFile(clause notes.Clause) reach.Check {
	wanted := reach.List(clause.File)
	if clause.Directive != "" {
		wanted = strings.TrimPrefix(fmt.Sprintf("%s with %q", wanted, clause.Directive), "** ")
	}
	if len(clause.Exports) > 0 {
		wanted += " that exports " + reach.List(clause.Exports)
	}
	check := reach.Check{Says: "the application has no file " + wanted, Assumption: "its build adds none"}
	files := q.fitting(clause.File)
	if slices.Contains(clause.File, "**") { // another package of the workspace may hold it
		files = append(files, q.solver.Running(q.program.Project)...)
	}
	for _, file := range files {
		m, runs := q.project.modules[file]
		switch {
		case !runs || !summary.IsScript(file.Path):
		case m == nil && len(clause.Exports)+len(clause.Directive) > 0:
			check = reach.Check{Outcome: reach.Open, Says: file.Path + " was not read"}
		case m == nil:
			return q.shownAt(vuln.Evidence{File: file.Path, Line: 1, Symbol: file.Path}, "the application has "+file.Path)
		default:
			at, found := m.offers(clause)
			if step := at.evidence(file.Path); found == reach.Shown {
				if entries := at.function.entries; len(entries) > 0 {
					step = entries[0].evidence()
				} else if i := slices.IndexFunc(q.project.entries, func(e *entry) bool { return e.at.module() == m }); i >= 0 {
					step = q.project.entries[i].evidence()
				}
				return q.shownAt(step, "the application has "+file.Path)
			} else if found == reach.Open {
				check = reach.Check{Outcome: reach.Open, Says: file.Path + " passes on the exports of a package"}
			}
		}
	}
	return check
}

// offers returns where a module has a clause's export and directive.
func (m *module) offers(clause notes.Clause) (site, reach.Outcome) {
	at := m.function(0).start()
	if clause.Directive != "" {
		i := slices.IndexFunc(m.Functions, func(f summary.Function) bool { return f.Directive == clause.Directive })
		if i < 0 {
			return at, reach.Refuted
		}
		at = m.function(int32(i)).start()
	}
	if len(clause.Exports) == 0 {
		return at, reach.Shown
	}
	u, found := m.unit, reach.Refuted
	for _, name := range clause.Exports {
		if name == "default" && !m.ESM {
			return at, reach.Shown
		}
		for _, v := range u.under(m.exports, []string{name}) {
			if values := u.valuesOf(v); len(values) > 0 && values[0].kind == closure && values[0].function.module == m {
				return values[0].function.start(), reach.Shown
			} else if len(u.sources[v]) > 0 {
				return at, reach.Shown
			}
		}
	}
	for _, exports := range u.valuesOf(m.exports) {
		if exports.kind == node || slices.ContainsFunc(u.valuesOf(exports.parents), func(v *value) bool { return v.kind == node }) {
			found = reach.Open
		}
	}
	return at, found
}

func (q *query) checkSetting(clause notes.Clause) reach.Check {
	check := reach.Check{Says: "the project does not set " + clause.Setting}
	set := false
	for _, u := range q.own {
		for _, s := range u.stores[clause.Setting] {
			if !q.counts(s.at.module()) {
				continue
			}
			step := s.at.evidence(clause.Setting)
			found, says := reach.Shown, fmt.Sprintf("%s is set at %s", clause.Setting, reach.Place(step))
			if set = true; clause.HasTest() {
				t := q.newTracer(nil, func(*module) bool { return true })
				t.to(cursor{state: state{unit: u, mode: modeOf(clause)}, at: s.at}, s.from)
				if t.run(); !s.own && clause.From == "" { // the assignment need not run
					t.literals = append(t.literals, literal{undefined, true})
				}
				found, says = t.judge(clause, clause.Setting+" at "+reach.Place(step))
			}
			if found >= check.Outcome {
				check = reach.Check{Outcome: found, Says: says, Path: q.path(way{[]vuln.Evidence{step}, true, true})}
			}
		}
	}
	if check.Outcome != reach.Refuted {
		return check
	}
	byDefault := &tracer{literals: []literal{{text: undefined}}}
	if _, passes := byDefault.passing(clause); passes && !set && (clause.Default != "" || len(clause.Is) > 0 || len(clause.In) > 0) {
		check.Outcome, check.Says = reach.Shown, check.Says+", and its default applies"
	}
	if file, found := q.inSettings(clause.Setting); found && len(clause.In) == 0 {
		return reach.Check{Outcome: reach.Open, Says: file + " may set it"}
	} else if q.unreadFile != "" {
		return reach.Check{Outcome: reach.Open, Says: q.unreadFile + " was not read"}
	}
	return check
}

// inSettings returns a file of settings or a template that has a word.
func (q *query) inSettings(word string) (string, bool) {
	for _, text := range q.roots.Texts {
		if (text.Kind == checkout.Settings || text.Kind == checkout.Template || text.Kind == checkout.Commands) && text.Role != checkout.Test && slices.ContainsFunc(text.Tokens, func(token checkout.Token) bool {
			return strings.Contains(token.Value, word) && slices.Contains(slices.Collect(summary.Words(token.Value)), word)
		}) {
			return text.Path, true
		}
	}
	return "", false
}

// spells reports whether a unit's code has a word.
func (u *unit) spells(word string) bool {
	return len(u.stores[word])+len(u.named[word]) > 0 || u.mentions(word)
}

func (q *query) checkNames(names []string) reach.Check {
	for _, name := range names {
		if file, found := q.inSettings(name); found {
			return reach.Check{Outcome: reach.Open, Says: file + " has the word " + name}
		}
		for _, pkg := range append(q.solver.Above(q.pkg), q.program.Project) {
			if q.onlyOwn = pkg.IsProject(); !q.ignores(pkg, "") && (q.solver.Spells(pkg, name) || q.solver.Assigns(pkg, name) || pkg.IsProject() && (q.solver.Mentions(name) || q.buildUnit().spells(name))) {
				return reach.Check{Outcome: reach.Open, Says: "the code has the word " + name}
			}
		}
	}
	return reach.Check{Says: "nothing names " + reach.List(names)}
}

// IsRange reports whether a text is a range of npm's versions.
func IsRange(text string) bool {
	_, err := semver.NPM.ParseConstraint(text)
	return err == nil
}

func checkRelease(pkg *program.Package, versions string) reach.Check {
	wanted, err := semver.NPM.ParseConstraint(versions)
	version, failure := semver.NPM.Parse(pkg.Version)
	switch {
	case err != nil || failure != nil || version.IsPrerelease():
		return reach.Check{Outcome: reach.Open}
	case wanted.MatchVersion(version):
		return reach.Check{Outcome: reach.Shown, Says: "the release is " + versions}
	}
	return reach.Check{Says: "the release is not " + versions}
}

// checkCommand decides whether the deployed project starts one of some commands.
func (a *Analysis) checkCommand(wanted []string) reach.Check {
	check := reach.Check{Says: "no command of production's runs " + reach.List(wanted), Assumption: "the project is started as its own files say"}
	for _, command := range a.commands {
		for _, line := range wanted {
			if !checkout.Runs(command, line) {
				continue
			}
			step := vuln.Evidence{File: command.File, Line: command.Line, Symbol: line, EntryPoint: true}
			if stage := checkout.StageOf(command); stage == deploy.Run {
				return a.shownAt(step, fmt.Sprintf("%s runs %s", reach.Place(step), line))
			} else if stage == deploy.Manual || path.Ext(command.Origin) == ".js" {
				check = reach.Check{Outcome: reach.Open, Says: fmt.Sprintf("an operator may run %s, as at %s", line, reach.Place(step))}
			}
		}
	}
	return check
}
