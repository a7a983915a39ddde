// Package checkout finds a project's JavaScript and TypeScript, and the names in
// its commands, settings and templates.
package checkout

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/javascript/summary"
	"salve/internal/reach/entry"
	"salve/internal/source"
	"salve/internal/textfile"
)

// A Checkout is what a project holds. Paths are slash-separated and sorted.
type Checkout struct {
	Files []string
	Code  []Code
	Texts []Text
	// Unread are the files and folders that may hold code, and were not read.
	Unread []Gap
	// Absent are the files that a command runs, and that a build would have to write.
	Absent []Gap
	// Declared holds the names of the dependencies in each folder's package.json.
	Declared map[string][]string

	tree     *source.Tree
	evidence *entry.Evidence
}

// Code is a file of JavaScript or TypeScript, a page with scripts, or the code inside another file.
type Code struct {
	Path string
	Role Role
	// Presumed is set if only its own name, or a folder such as scripts/, keeps it
	// from being production's. A loader's pattern or a build's settings outrank that.
	Presumed bool
	// Inline is the code, if the file is of another kind. Opaque is set if only its imports can be read.
	Inline string
	Opaque bool
	// Imports are the packages that its text seems to import.
	Imports []string
	// StartedFrom lists the files whose commands run it.
	StartedFrom []string
}

// A Gap is code that was not read. Why continues a sentence that starts with Path.
type Gap struct{ Path, Why string }

var javascript = entry.Language{
	Endings: summary.Extensions, FolderMain: "index", OutputFolders: strings.Fields("dist build out lib"),
	Interpreter: regexp.MustCompile(`^(node|nodejs|bun|deno|tsx|ts-node|ts-node-esm|babel-node|zx)$`), CodeOption: regexp.MustCompile(`^(-e|-p|-pe|--eval|--print|eval)$`),
	CellNames: []string{"js", "javascript", "node", "ojs", "ts", "typescript"},
	Lists:     strings.Fields("readdir readDir opendir glob Glob walk klaw"),
	Loads:     strings.Fields("require(path require(join require(resolve require(` require(f require(p require(m require(_ require(d import( fork( Worker( spawn( runInContext"),
	Scans:     strings.Fields("autoload AutoLoad require-all require-dir requireDir requireAll consign loadModules( commandDir( registerCommandsIn( Bree("),
	OwnFolder: strings.Fields("__dirname import.meta"),
}

// Scan reads a project.
func Scan(ctx context.Context, tree *source.Tree, deployment *deploy.Deployment) (*Checkout, error) {
	c := &Checkout{tree: tree, Declared: map[string][]string{}}
	language := javascript
	language.IsTooling = func(file string) bool { return c.presume(file) >= Build }
	c.evidence = entry.Find(tree, deployment, language)
	for _, inline := range c.evidence.Inline {
		role := Production
		if inline.Tooling {
			role = Test
		}
		c.Code = append(c.Code, Code{Path: inline.File, Role: role, Inline: inline.Text, Imports: importedNames(inline.Text)})
	}
	c.addCommands()
	// Manifests come first, as they say which files are offered to others.
	for _, manifests := range []bool{true, false} {
		for _, file := range tree.Files {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if (kindOf(file) == Manifest) == manifests && !strings.HasPrefix(path.Base(file), ".pnp.") {
				c.add(file)
			}
		}
	}
	slices.Sort(c.Files)
	c.addGaps(deployment)
	return c, nil
}

// role returns that which a file's name suggests, unless something starts it.
func (c *Checkout) role(file string) Role {
	if role := c.presume(file); !c.evidence.Production[file] || role == Build && !c.evidence.Scripts[file] {
		return role
	}
	return Production
}

func (c *Checkout) addGaps(deployment *deploy.Deployment) {
	for _, gap := range slices.Concat(c.tree.Gaps, deployment.Unread) {
		// A submodule counts only once something imports or starts what it would hold.
		if gap.Kind != source.Submodule && gap.MayHold(summary.IsCode) {
			c.addGap(gap.Path, gap.Why)
		}
	}
	for _, absent := range c.evidence.Absent {
		if absent.Gap != nil {
			c.Unread = append(c.Unread, Gap{absent.Gap.Path, absent.Gap.Why})
		} else {
			c.Absent = append(c.Absent, Gap{absent.Path, "is run by " + absent.By.File + ", and the checkout lacks it"})
		}
	}
	// A link into node_modules serves a package's files.
	for _, link := range c.tree.Links {
		if strings.Contains(link.Target, "node_modules/") {
			c.Texts = append(c.Texts, Text{Path: link.Path, Kind: Source, Role: c.role(link.Path), Tokens: []Token{{link.Target, 1}}})
		}
	}
}

func (c *Checkout) addGap(file, why string) {
	if c.role(file) != Test && !strings.Contains(why, "leads nowhere") {
		c.Unread = append(c.Unread, Gap{file, why})
	}
}

func (c *Checkout) add(file string) {
	c.Files = append(c.Files, file)
	kind := kindOf(file)
	shebang := ""
	if kind == Plain && !summary.IsCode(file) && source.MayBeScript(file) {
		shebang = c.tree.Shebang(file)
	}
	isCode := summary.IsCode(file) || path.Ext(file) == "" && (isNodeLine(shebang) || c.evidence.Scripts[file] && shebang == "")
	if kind == Plain && !isCode && shebang == "" {
		return
	}
	raw, err := c.tree.Text(file, entry.MaxFileSize)
	text := string(raw)
	switch {
	case isCode: // one that cannot be read is reported when it is loaded
		c.addCode(file, text)
	case errors.Is(err, textfile.ErrTooLarge) && (kind == Settings || kind == Source), len(text) > maxDataBytes && kind == Settings:
		return
	case err != nil:
		c.addGap(file, "cannot be read: "+err.Error())
	case kind == Manifest:
		c.addManifest(file, raw)
		return
	case summary.IsPage(file) && strings.Contains(text, "<script"):
		c.addCode(file, text)
		c.addText(file, kind, text)
	default:
		c.addEmbedded(file, kind, text)
		c.addText(file, kind, text)
	}
	c.addServed(file, text)
}

func (c *Checkout) addCode(file, text string) {
	role := c.role(file)
	c.Code = append(c.Code, Code{
		Path: file, Role: role, Imports: importedNames(text), StartedFrom: c.evidence.StartedFrom[file],
		Presumed: role == Auxiliary || role == Test && !isInTestFolder(file) && !isToolSettings(file) && !javascript.HasSubject(c.tree, file),
	})
}

func isNodeLine(line string) bool {
	return slices.ContainsFunc([]string{"node", "bun", "deno", "tsx", "zx"}, func(runtime string) bool { return strings.Contains(line, runtime) })
}

var importText = regexp.MustCompile(`^(?:require\s*\(|import\s*\(?|from)\s*\\?["'](?:npm:|[^"'\s]*node_modules/)?((?:@[\w.-]+/)?\w[\w.-]*)[^"'\s]*["']`)

// importedNames returns the packages that text in any dialect seems to import.
func importedNames(text string) (names []string) {
	for _, keyword := range []string{"require", "import", "from"} {
		for rest := text; strings.Contains(rest, keyword); rest = rest[len(keyword):] {
			rest = rest[strings.Index(rest, keyword):]
			if match := importText.FindStringSubmatch(rest[:min(len(rest), 300)]); match != nil {
				names = append(names, strings.Clone(match[1]))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var (
	// bridge matches the words by which a file of another kind shows that it holds JavaScript.
	bridge    = regexp.MustCompile(`(?i)<script|\bnode(js)?\b|execjs|javascript|\bv8\b|quickjs`)
	vitePress = regexp.MustCompile(`(?m)^<script[^>]*\bsetup\b`)
)

// addEmbedded looks for imports in a file of any other kind, such as a server's
// template with a module script in it. Only the lines that import are kept.
func (c *Checkout) addEmbedded(file string, kind Kind, text string) {
	imports := importedNames(text)
	if len(imports) == 0 || kind != Template && !bridge.MatchString(text) || path.Ext(file) == ".md" && !vitePress.MatchString(text) ||
		slices.ContainsFunc(c.evidence.Inline, func(inline entry.Inline) bool { return inline.File == file }) {
		return
	}
	var code strings.Builder
	for line := range strings.Lines(text) {
		if len(importedNames(line)) > 0 && (path.Ext(file) != ".go" || !strings.HasPrefix(line, "import ")) {
			code.WriteString(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), `\`, ""))
		}
		code.WriteByte('\n')
	}
	c.Code = append(c.Code, Code{Path: file, Role: c.role(file), Inline: code.String(), Opaque: true, Imports: imports})
}
