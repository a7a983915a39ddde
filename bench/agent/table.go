package main

import (
	"fmt"
	"io"
	"strings"
)

func tableHead(out io.Writer, titles ...any) {
	fmt.Fprintln(out)
	tableRow(out, titles...)
	fmt.Fprintln(out, strings.Repeat("|---", len(titles))+"|")
}

func tableRow(out io.Writer, cells ...any) {
	for _, cell := range cells {
		fmt.Fprintf(out, "| %v ", cell)
	}
	fmt.Fprintln(out, "|")
}

func share(part, whole int) string {
	return fmt.Sprintf("%d (%.0f%%)", part, 100*float64(part)/float64(whole))
}
