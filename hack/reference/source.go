package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"strconv"
	"strings"
)

// nodesOf returns the nodes of one type in a Go file.
func nodesOf[N ast.Node](path string) (nodes []N, err error) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	for node := range ast.Preorder(file) {
		if wanted, is := node.(N); is {
			nodes = append(nodes, wanted)
		}
	}
	return nodes, nil
}

// text returns the value of a string literal, and "" for any other expression.
func text(expression ast.Expr) string {
	if literal, is := expression.(*ast.BasicLit); is {
		value, _ := strconv.Unquote(literal.Value)
		return value
	}
	return ""
}

// meanings has the constants of a file whose names have a prefix.
func meanings(path, prefix string) (rows []row, err error) {
	specs, err := nodesOf[*ast.ValueSpec](path)
	for _, spec := range specs {
		if !strings.HasPrefix(spec.Names[0].Name, prefix) {
			continue
		}
		meaning, found := strings.CutPrefix(spec.Doc.Text(), spec.Names[0].Name+" means that ")
		if !found {
			return nil, fmt.Errorf("no comment says what %s means", spec.Names[0])
		}
		rows = append(rows, row{code(text(spec.Values[0])), strings.ToUpper(meaning[:1]) + meaning[1:]})
	}
	return rows, err
}

// settings has the fields of a type in a file, and in place of a section its own fields.
func settings(path, root string) ([]row, error) {
	specs, err := nodesOf[*ast.TypeSpec](path)
	sections := map[string]*ast.StructType{}
	for _, spec := range specs {
		sections[spec.Name.Name], _ = spec.Type.(*ast.StructType)
	}
	var rows []row
	var add func(section, prefix string)
	add = func(section, prefix string) {
		for _, field := range sections[section].Fields.List {
			if len(field.Names) == 0 {
				continue
			}
			name, _, _ := strings.Cut(reflect.StructTag(text(field.Tag)).Get("json"), ",")
			if inner := strings.TrimPrefix(types.ExprString(field.Type), "*"); prefix == "" && sections[inner] != nil {
				add(inner, name+".")
			} else {
				meaning, byDefault, _ := strings.Cut(strings.TrimPrefix(field.Doc.Text(), field.Names[0].Name), "Default: ")
				rows = append(rows, row{code(prefix+name) + meaning, strings.TrimRight(byDefault, ".\n")})
			}
		}
	}
	if err == nil {
		add(root, "")
	}
	return rows, err
}

// annotations has the rows of the table in package hosts.
func annotations() (rows []row, err error) {
	specs, err := nodesOf[*ast.ValueSpec]("internal/core/hosts/annotations.go")
	constants := map[string]string{}
	list := func(expression ast.Expr) (values []string) {
		for _, item := range expression.(*ast.CompositeLit).Elts {
			values = append(values, text(item)+constants[types.ExprString(item)])
		}
		return values
	}
	for _, spec := range specs {
		if spec.Names[0].Name != "table" {
			for i, value := range spec.Values {
				constants[spec.Names[i].Name] = text(value)
			}
			continue
		}
		for _, entry := range spec.Values[0].(*ast.CompositeLit).Elts {
			cells := entry.(*ast.CompositeLit).Elts
			use := strings.TrimPrefix(types.ExprString(cells[3]), "Role")
			if syntax := types.ExprString(cells[2]); syntax == "snippet" || syntax == "pathMatcher" || syntax == "mcpServer" {
				use = "Raw config"
			}
			on := strings.ToLower(strings.NewReplacer("On", "", " |", ",").Replace(types.ExprString(cells[4])))
			rows = append(rows, row{strings.ReplaceAll(code(list(cells[0])...), "``", "none"), code(list(cells[1])...), use, on})
		}
	}
	return rows, err
}

// metrics has those that are declared with a name, a help text and labels.
func metrics() (rows []row, err error) {
	calls, err := nodesOf[*ast.CallExpr]("internal/live/metrics/metrics.go")
	for _, call := range calls {
		if maker := types.ExprString(call.Fun); maker == "counter" || maker == "gauge" || maker == "histogram" {
			var labels []string
			for _, label := range call.Args[2:] {
				labels = append(labels, text(label))
			}
			rows = append(rows, row{code(text(call.Args[0])), strings.Join(labels, ", "), text(call.Args[1])})
		}
	}
	return rows, err
}
