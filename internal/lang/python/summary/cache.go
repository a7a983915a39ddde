package summary

import (
	"crypto/sha256"
	"embed"

	"salve/internal/lang/python/syntax"
	"salve/internal/reach/codec"
)

//go:embed *.go
var ownCode embed.FS

var format = codec.NewFormat(moduleFields, ownCode, syntax.Code)

// A Cache keeps summaries in a folder, by the hash of their source. The zero Cache keeps nothing.
type Cache struct {
	Dir string
}

// Summarize is [Summarize], answered from the cache where it can be.
func (c Cache) Summarize(source []byte) (*Module, error) {
	return format.Cached(c.Dir, sha256.Sum256(source), func() (*Module, error) { return Summarize(source) })
}

// Shape returns the summary apart from its lines.
func (m *Module) Shape() codec.Shape { return codec.ShapeOf(m, moduleFields) }

func moduleFields(c *codec.Codec, m *Module) {
	codec.List(c, &m.Funcs, functionFields)
	codec.List(c, &m.Classes, classFields)
	codec.Number(c, &m.Main)
	codec.List(c, &m.TypeImports, typeImportFields)
	codec.List(c, &m.Globals, bindingFields)
	for _, texts := range []*[]string{&m.Stars, &m.All, &m.Imports, &m.Literals} {
		codec.List(c, texts, codec.Text)
	}
}

func typeImportFields(c *codec.Codec, i *TypeImport) {
	codec.Text(c, &i.Name)
	codec.Text(c, &i.Module)
	codec.Text(c, &i.Member)
}

func bindingFields(c *codec.Codec, b *Binding) {
	codec.Text(c, &b.Name)
	codec.Line(c, &b.Line)
	codec.Number(c, &b.Reg)
	codec.Flag(c, &b.Always)
	codec.Flag(c, &b.Def)
	codec.Flag(c, &b.Plain)
}

func classFields(c *codec.Codec, class *Class) {
	codec.Text(c, &class.Name)
	codec.Line(c, &class.Line)
	codec.List(c, &class.Members, bindingFields)
	codec.List(c, &class.Fields, codec.Text)
	codec.List(c, &class.Types, codec.Text)
}

func functionFields(c *codec.Codec, f *Func) {
	codec.Text(c, &f.Name)
	codec.Line(c, &f.Line)
	codec.List(c, &f.Params, paramFields)
	codec.List(c, &f.Types, codec.Text)
	codec.Text(c, &f.Returns)
	codec.Number(c, &f.Regs)
	codec.List(c, &f.Code, instrFields)
	codec.List(c, &f.Mentions, mentionFields)
}

func paramFields(c *codec.Codec, p *Param) {
	codec.Text(c, &p.Name)
	codec.Number(c, &p.Kind)
	codec.Text(c, &p.Type)
}

func instrFields(c *codec.Codec, in *Instr) {
	codec.Number(c, &in.Op)
	codec.Number(c, &in.Flags)
	codec.Line(c, &in.Line)
	codec.Number(c, &in.Dst)
	codec.Number(c, &in.A)
	codec.Number(c, &in.B)
	codec.Text(c, &in.Name)
	codec.List(c, &in.Args, argFields)
	codec.List(c, &in.Names, codec.Text)
}

func argFields(c *codec.Codec, a *Arg) {
	codec.Number(c, &a.Reg)
	codec.Number(c, &a.Kind)
	codec.Text(c, &a.Name)
}

func mentionFields(c *codec.Codec, m *Mention) {
	codec.Text(c, &m.Text)
	codec.Line(c, &m.Line)
	codec.Number(c, &m.Kind)
}
