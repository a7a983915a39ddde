// Package flagvalue has the kinds of flag that pflag lacks. Each reads a value as
// people write it, and says in its error what would do.
package flagvalue

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/package-url/packageurl-go"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A choice is a flag that takes one of a few words, in any letter case.
type choice[T ~string] struct {
	value *T
	words []string
}

// AddChoice defines a choice whose default is its first word.
func AddChoice[T ~string](cmd *cobra.Command, value *T, name string, words []T, usage string) {
	c := choice[T]{value: value}
	for _, word := range words {
		c.words = append(c.words, string(word))
	}
	*value = words[0]
	cmd.Flags().Var(c, name, usage)
	// This fails only for a flag that is missing or has a completion already.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return "string" }

func (c choice[T]) Set(word string) error {
	word = strings.ToLower(strings.TrimSpace(word))
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("use one of %s", strings.Join(c.words, ", "))
	}
	*c.value = T(word)
	return nil
}

// A Limit is a flag that takes a count.
type Limit int

// String implements pflag.Value.
func (l *Limit) String() string { return strconv.Itoa(int(*l)) }

// Type implements pflag.Value.
func (l *Limit) Type() string { return "int" }

// Set implements pflag.Value.
func (l *Limit) Set(text string) error {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 0 {
		return errors.New("use a whole number, or 0 for no limit")
	}
	*l = Limit(n)
	return nil
}

// A PackageURL is a flag that takes a package URL.
type PackageURL string

// String implements pflag.Value.
func (p *PackageURL) String() string { return string(*p) }

// Type implements pflag.Value.
func (p *PackageURL) Type() string { return "string" }

// Set implements pflag.Value.
func (p *PackageURL) Set(text string) error {
	purl, err := packageurl.FromString(strings.TrimSpace(text))
	if err != nil {
		return errors.New("use a package URL, such as pkg:oci/shop or pkg:pypi/shop@1.0")
	}
	*p = PackageURL(purl.ToString())
	return nil
}

// List returns a repeatable flag that adds to values what parse makes of each text.
func List[T any](values *[]T, parse func(string) (T, error)) pflag.Value {
	return &list[T]{values: values, parse: parse}
}

// A list is a [pflag.SliceValue] too, by which settings know that it takes many values.
type list[T any] struct {
	values *[]T
	parse  func(string) (T, error)
	texts  []string
}

func (l *list[T]) String() string           { return strings.Join(l.texts, ",") }
func (l *list[T]) Type() string             { return "stringArray" }
func (l *list[T]) GetSlice() []string       { return l.texts }
func (l *list[T]) Append(text string) error { return l.Set(text) }

func (l *list[T]) Set(text string) error {
	value, err := l.parse(text)
	if err == nil {
		*l.values, l.texts = append(*l.values, value), append(l.texts, text)
	}
	return err
}

func (l *list[T]) Replace(texts []string) (err error) {
	*l.values, l.texts = nil, nil
	for _, text := range texts {
		err = errors.Join(err, l.Set(text))
	}
	return err
}

// IfGiven returns a flag's value, or nil if the user left it alone.
func IfGiven[T any](cmd *cobra.Command, name string, value *T) *T {
	if !cmd.Flags().Changed(name) {
		return nil
	}
	return value
}
