package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"weak"

	"go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
)

// document is the text of one YAML document or JSON value. It is parsed into root only when the
// line of a field is asked for, which is rare. That tree is many times as large as the text, so
// the pointer to it is weak.
type document struct {
	file string
	line int
	text []byte
	root weak.Pointer[yaml.Node]
	// overlay is set if the document is the source of what an overlay rendered.
	overlay *overlay
}

// Position is the place of an object in a file.
type Position struct {
	doc  *document
	path string // Within the document.
}

// File returns the path as it was given.
func (p Position) File() string { return p.doc.file }

// Overlay returns the folder of the overlay that rendered the object, or "".
func (p Position) Overlay() string {
	if p.doc.overlay == nil {
		return ""
	}
	return p.doc.overlay.folder
}

// Of returns where a field has a value. For what an overlay rendered, that may be in a patch.
func (p Position) Of(field, value string) (file string, line int) {
	if p.doc.overlay != nil && value != "" && indexWord(p.doc.text, value) < 0 {
		for _, source := range p.doc.overlay.sources {
			if at := indexWord(source.text, value); at >= 0 && !source.hasResources {
				return source.file, 1 + bytes.Count(source.text[:at], newline)
			}
		}
	}
	return p.File(), p.Line(field)
}

// indexWord is bytes.Index, except that it does not match part of a longer host.
func indexWord(text []byte, word string) int {
	found, err := regexp.Compile(`(?:^|[^\w.-])(` + regexp.QuoteMeta(word) + `)(?:$|[^\w.-])`)
	if err != nil {
		return -1
	}
	at := found.FindSubmatchIndex(text)
	if at == nil {
		return -1
	}
	return at[2]
}

func (p Position) child(path string) Position { return Position{p.doc, p.path + "." + path} }

// ofField returns the place of the field that a strict decoder complains of.
func (p Position) ofField(err error) Position {
	if located, ok := errors.AsType[kjson.FieldError](err); ok {
		return p.child(located.FieldPath())
	}
	return p
}

var pathStep = regexp.MustCompile(`\[([^\]]*)\]|([^.\[]+)`)

// Line returns the line of a field such as "spec.rules[0].host", or of the nearest
// enclosing one that the file has.
func (p Position) Line(field string) int {
	doc, node := p.doc, p.doc.root.Value()
	if node == nil {
		node = &yaml.Node{Line: 1}
		if parsed := (&yaml.Node{}); len(doc.text) <= maxDocumentSize && yaml.Unmarshal(doc.text, parsed) == nil && len(parsed.Content) > 0 {
			node = parsed.Content[0]
		}
		doc.root = weak.Make(node)
	}
	line := node.Line
	for _, step := range pathStep.FindAllStringSubmatch(p.child(field).path, -1) {
		start, next := descend(node, step[1]+step[2])
		if next == nil {
			break
		}
		node, line = next, start.Line
	}
	return doc.line + line - 1
}

// descend returns the node at which a member of parent starts, and its value.
func descend(parent *yaml.Node, step string) (start, value *yaml.Node) {
	if i, err := strconv.Atoi(step); parent.Kind == yaml.SequenceNode && err == nil && i >= 0 && i < len(parent.Content) {
		return parent.Content[i], parent.Content[i]
	}
	for i := 0; parent.Kind == yaml.MappingNode && i < len(parent.Content); i += 2 {
		if parent.Content[i].Value == step {
			start, value = parent.Content[i], parent.Content[i+1]
		}
	}
	return start, value
}

// Error is a fault in a file.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }

func (s *Set) notef(at Position, format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf("%s:%d: ", at.File(), at.Line(""))+fmt.Sprintf(format, args...))
}

func (s *Set) fail(at Position, err error) { s.Errors = append(s.Errors, at.fault(err)) }

func (p Position) fault(err error) error { return p.doc.fault(p.Line(""), err) }

func (d *document) fault(line int, err error) error {
	if d.overlay != nil {
		err = fmt.Errorf("%w (as the overlay %s renders it)", err, d.overlay.folder)
	} else if bytes.Contains(d.text, []byte("{{")) {
		err = fmt.Errorf("%w (the document contains {{, so it may be an unrendered template; check the rendered output)", err)
	}
	return &Error{d.file, line, err}
}

var syntaxLine = regexp.MustCompile(`yaml: line (\d+): (.*)`)

// syntaxError moves the parser's line number from the document to the file.
func (d *document) syntaxError(err error) error {
	found := syntaxLine.FindStringSubmatch(err.Error())
	if found == nil {
		return d.fault(Position{doc: d}.Line(""), fmt.Errorf("%.500s", err.Error()))
	}
	line, _ := strconv.Atoi(found[1])
	return d.fault(d.line+line-1, fmt.Errorf("invalid YAML: %s", found[2]))
}
