package jar

import (
	"embed"

	"salve/internal/lang/java/classfile"
	"salve/internal/lang/java/code"
	"salve/internal/reach/codec"
)

//go:embed encoding.go jar.go resource.go
var ownCode embed.FS

var format = codec.NewFormat(contentFields, ownCode, classfile.Code)

func contentFields(c *codec.Codec, content *Content) {
	codec.List(c, &content.Classes, func(c *codec.Codec, e *Entry) {
		texts(c, &e.Name, &e.Member, &e.Super, &e.encoded)
		codec.List(c, &e.Interfaces, codec.Text)
		codec.Flag(c, &e.Annotated)
	})
	codec.List(c, &content.Resources, func(c *codec.Codec, r *Resource) {
		codec.Text(c, &r.Path)
		codec.List(c, &r.Words, codec.Text)
	})
	codec.List(c, &content.Unread, codec.Text)
}

func texts(c *codec.Codec, all ...*string) {
	for _, text := range all {
		codec.Text(c, text)
	}
}

func classFields(c *codec.Codec, class *code.Class) {
	texts(c, &class.Name, &class.Super, &class.File)
	codec.List(c, &class.Interfaces, codec.Text)
	refFields(c, &class.Within)
	declarationFields(c, &class.Declaration)
	codec.List(c, &class.Fields, func(c *codec.Codec, f *code.Field) {
		texts(c, &f.Name, &f.Descriptor, &f.Constant)
		declarationFields(c, &f.Declaration)
	})
	codec.List(c, &class.Methods, func(c *codec.Codec, m *code.Method) {
		texts(c, &m.Name, &m.Descriptor)
		declarationFields(c, &m.Declaration)
		codec.List(c, &m.Parameters, func(c *codec.Codec, list *[]code.Annotation) { codec.List(c, list, annotationFields) })
		codec.List(c, &m.Default, elementFields)
		codec.List(c, &m.Body, opFields)
	})
}

func refFields(c *codec.Codec, ref *code.Ref) { texts(c, &ref.Class, &ref.Name, &ref.Descriptor) }

func declarationFields(c *codec.Codec, d *code.Declaration) {
	codec.Number(c, &d.Flags)
	codec.Number(c, &d.Line)
	codec.Text(c, &d.Signature)
	codec.List(c, &d.Annotations, annotationFields)
}

func annotationFields(c *codec.Codec, a *code.Annotation) {
	codec.Text(c, &a.Type)
	codec.List(c, &a.Elements, elementFields)
}

func elementFields(c *codec.Codec, e *code.Element) {
	texts(c, &e.Name, &e.Text, &e.Class)
	codec.Optional(c, &e.Nested, annotationFields)
}

func opFields(c *codec.Codec, op *code.Op) {
	codec.Number(c, &op.Kind)
	codec.Number(c, &op.Line)
	if op.Kind == code.String || op.Kind.IsLambda() {
		codec.Text(c, &op.Text)
	}
	if op.Kind != code.String {
		refFields(c, &op.Ref)
	}
}
