package summary

import (
	"crypto/sha256"
	"embed"
	"maps"
	"path"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"salve/internal/reach/codec"
)

//go:embed *.go
var ownCode embed.FS

var format = codec.NewFormat(moduleFields, ownCode)

// parserVersion names the release of the library that reads the text.
var parserVersion = sync.OnceValue(func() (version string) {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, library := range build.Deps {
			if strings.Contains(library.Path, "/esbuild") {
				version = library.Version
			}
		}
	}
	return version
})

// A Cache keeps summaries in a folder, by the hash of their source. The zero Cache keeps nothing.
type Cache struct {
	Dir string
}

// Of is [Of], answered from the cache where it can be.
func (c Cache) Of(file string, text []byte) *Module {
	return c.cached("whole", file, text, func() *Module { return Of(file, text) })
}

// WithData is [WithData], answered from the cache where it can be.
func (c Cache) WithData(file string, text []byte) *Module {
	return c.cached("data", file, text, func() *Module { return WithData(file, text) })
}

// LargeBytes is the size past which a file is outlined without being parsed.
const LargeBytes = 256 << 10

// Outline returns a file's [Module.Outlined] summary.
func (c Cache) Outline(file string, text []byte) *Module {
	return c.cached("outline", file, text, func() *Module {
		if len(text) > LargeBytes {
			return skimOutline(text)
		}
		return Of(file, text).outline()
	})
}

func (c Cache) cached(form, file string, text []byte, summarise func() *Module) *Module {
	hash := sha256.New()
	hash.Write([]byte(parserVersion() + form + path.Ext(file) + "\x00"))
	hash.Write(text)
	m, err := format.Cached(c.Dir, [sha256.Size]byte(hash.Sum(nil)), func() (*Module, error) { return summarise(), nil })
	if err != nil {
		return summarise()
	}
	return m
}

type namedValue struct {
	name    string
	readers []int32
}

// Shape returns the summary apart from its lines.
func (m *Module) Shape() codec.Shape { return codec.ShapeOf(m, moduleFields) }

func moduleFields(c *codec.Codec, m *Module) {
	codec.List(c, &m.Functions, functionFields)
	codec.Number(c, &m.Registers)
	codec.Text(c, &m.Opaque)
	for _, flag := range []*bool{&m.ESM, &m.JSX, &m.Unparsed, &m.Outlined, &m.Located, &m.Reflective} {
		codec.Flag(c, flag)
	}
	var values []namedValue
	for _, name := range slices.Sorted(maps.Keys(m.Values)) {
		values = append(values, namedValue{name, m.Values[name]})
	}
	codec.List(c, &values, func(c *codec.Codec, v *namedValue) {
		codec.Text(c, &v.name)
		codec.List(c, &v.readers, codec.Number)
	})
	if m.Values == nil {
		m.Values = make(map[string][]int32, len(values))
		for _, v := range values {
			m.Values[v.name] = v.readers
		}
	}
}

func functionFields(c *codec.Codec, f *Function) {
	codec.Text(c, &f.Name)
	codec.Line(c, &f.Line)
	codec.Number(c, &f.Parent)
	codec.List(c, &f.Params, codec.Number)
	for _, r := range []*Reg{&f.This, &f.Result, &f.Rest, &f.Arguments} {
		codec.Number(c, r)
	}
	codec.Flag(c, &f.Async)
	codec.Flag(c, &f.Generator)
	codec.Text(c, &f.Directive)
	codec.List(c, &f.Ops, opFields)
	codec.List(c, &f.Strings, func(c *codec.Codec, t *Text) {
		codec.Text(c, &t.Value)
		codec.Line(c, &t.Line)
	})
	codec.List(c, &f.Affixes, patternFields)
}

func opFields(c *codec.Codec, op *Op) {
	codec.Number(c, &op.Kind)
	codec.Flag(c, &op.Guarded)
	codec.Flag(c, &op.InDevelopment)
	codec.Line(c, &op.Line)
	codec.Number(c, &op.Dst)
	codec.Number(c, &op.X)
	codec.Number(c, &op.Y)
	codec.Number(c, &op.Function)
	patternFields(c, &op.Name)
	codec.Optional(c, &op.Call, func(c *codec.Codec, a *Arguments) {
		codec.List(c, &a.Regs, codec.Number)
		codec.Number(c, &a.More)
		codec.Flag(c, &a.Spelled)
	})
}

func patternFields(c *codec.Codec, p *Pattern) {
	codec.Text(c, &p.Prefix)
	codec.Flag(c, &p.Exact)
	if !p.Exact {
		codec.Text(c, &p.Suffix)
	}
}
