// Command reference prints docs/reference.md, whose tables come from the code. Run it at the root of the repository.
package main

import (
	_ "embed"
	"fmt"
	"os"
	"strings"
	"text/template"
)

//go:embed reference.md.tmpl
var page string

// row is the cells of one line of a table.
type row []string

func (r row) String() string {
	var line strings.Builder
	for _, cell := range r {
		line.WriteString("| " + strings.ReplaceAll(strings.Join(strings.Fields(cell), " "), "|", `\|`) + " ")
	}
	return line.String() + "|\n"
}

// code returns some words as a list of code spans.
func code(words ...string) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

func main() {
	tables := template.FuncMap{"meanings": meanings, "fields": fields, "settings": settings, "kinds": judgedKinds, "annotations": annotations, "metrics": metrics}
	if err := template.Must(template.New("").Funcs(tables).Parse(page)).Execute(os.Stdout, nil); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
