package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// A choice is a flag that takes one of a few words, in any letter case.
type choice[T ~string] struct {
	value *T
	words []string
}

// addChoice defines a choice whose default is its first word.
func addChoice[T ~string](cmd *cobra.Command, value *T, name string, words []T, usage string) {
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

// A limit is a flag that takes a count.
type limit int

func (l *limit) String() string { return strconv.Itoa(int(*l)) }
func (l *limit) Type() string   { return "int" }

func (l *limit) Set(text string) error {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 0 {
		return errors.New("use a whole number, or 0 for no limit")
	}
	*l = limit(n)
	return nil
}

type format string

const (
	formatText format = "text"
	formatJSON format = "json"
)

func addFormat(cmd *cobra.Command, value *format) {
	addChoice(cmd, value, "format", []format{formatText, formatJSON}, "`FORMAT` of the result: text or json")
}

// ifGiven returns a flag's value, or nil if the user left it alone.
func ifGiven[T any](cmd *cobra.Command, name string, value *T) *T {
	if !cmd.Flags().Changed(name) {
		return nil
	}
	return value
}
