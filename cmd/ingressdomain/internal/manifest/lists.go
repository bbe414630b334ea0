package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// maxListDepth bounds how often the same text is read, which is once for each list around it.
const maxListDepth = 8

var errListDepth = fmt.Errorf("lists of objects may be nested at most %d deep", maxListDepth)

// view is a JSON value within the text that was decoded, where a json.RawMessage is a copy.
type view []byte

func (v *view) UnmarshalJSON(data []byte) error {
	*v = data
	return nil
}

// header is what tells an object from a list.
type header struct {
	metav1.TypeMeta
	Items view `json:"items"`
}

// open returns the header of a JSON value, which has Items only if the value is a list or a bare
// array. The items of a list such as IngressList may leave out their type, so it also returns the
// type that its items imply. implied is that of the list around this value.
func open(raw view, implied metav1.TypeMeta) (found header, ofItems metav1.TypeMeta, err error) {
	if bytes.HasPrefix(raw, []byte("[")) {
		return header{Items: raw}, implied, nil
	} else if !bytes.HasPrefix(raw, []byte("{")) {
		return header{}, implied, nil
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &found); err != nil {
		return header{}, implied, err
	}
	if found.TypeMeta == (metav1.TypeMeta{}) {
		found.TypeMeta = implied
	}
	// To kubectl, an object of any kind is a list if it has items.
	item, isList := strings.CutSuffix(found.Kind, "List")
	if found.Items != nil && !isList && (found.Kind == "" || found.Items[0] != '[') {
		found.Items = nil
	}
	return found, metav1.TypeMeta{APIVersion: found.APIVersion, Kind: item}, nil
}

func itemsOf(list header, depth int) (items []view, err error) {
	if depth >= maxListDepth {
		return nil, errListDepth
	} else if json.Unmarshal(list.Items, &items) != nil {
		return nil, errors.New("items must be a list")
	}
	return items, nil
}

// parseValue reads an object or a list that was converted from YAML. Offsets in it say nothing of
// the file, so an item is located by its field path.
func (s *Set) parseValue(raw []byte, at Position, implied metav1.TypeMeta, depth int) {
	found, ofItems, err := open(raw, implied)
	if err == nil && found.Items == nil {
		s.parseObject(raw, found.TypeMeta, at)
		return
	}
	var items []view
	if err == nil {
		items, err = itemsOf(found, depth)
	}
	if err != nil {
		s.fail(at, err)
	} else if raw[0] != '[' {
		at = at.child("items")
	}
	for i, item := range items {
		s.parseValue(item, at.child(fmt.Sprintf("[%d]", i)), ofItems, depth+1)
	}
}

// parseJSON reads an object or a list that was written as JSON. It makes a document of each item,
// so that finding a line in one need not parse the rest.
func (s *Set) parseJSON(doc *document, implied metav1.TypeMeta, depth int, start func(step)) {
	found, ofItems, err := open(doc.text, implied)
	if err == nil && found.Items == nil {
		s.parseObject(doc.text, found.TypeMeta, Position{doc: doc})
		return
	}
	var items []view
	if err == nil {
		items, err = itemsOf(found, depth)
	}
	if err != nil {
		s.Errors = append(s.Errors, &Error{doc.file, doc.line, err})
	}
	// An item that is too short to have a field holds nothing, and is not worth a goroutine.
	items = slices.DeleteFunc(items, func(item view) bool { return len(item) < len(`{"":0}`) })
	for item := range doc.pieces(items) {
		start(func(s *Set) { s.parseJSON(item, ofItems, depth+1, s.now) })
	}
}

// pieces yields a document for each of some slices of the text, which must be in order.
func (d *document) pieces(parts []view) iter.Seq[*document] {
	return func(yield func(*document) bool) {
		line, counted := d.line, 0
		for _, part := range parts {
			offset := cap(d.text) - cap(part) // Both end where their shared array does.
			line, counted = line+bytes.Count(d.text[counted:offset], newline), offset
			if !yield(&document{file: d.file, line: line, text: part}) {
				return
			}
		}
	}
}

var (
	itemsKey = regexp.MustCompile(`(?m)^items: *\n( *)- `)
	// alias finds a YAML alias, which may tie one item to another. It also matches some plain text,
	// which costs only speed: such a list is parsed as a whole.
	alias = regexp.MustCompile(`[-:,\[{] *\*[\w-]+[\s,\]}]`)
)

// splitList reports whether doc is a YAML list as kubectl get prints it. If so, it starts a step
// for each item, because parsing a large list as a whole takes too much memory.
func splitList(doc *document, start func(step)) bool {
	key := itemsKey.FindSubmatchIndex(doc.text)
	if key == nil || bytes.IndexByte(doc.text, '&') >= 0 && alias.Match(doc.text) {
		return false
	}
	indent := doc.text[key[2]:key[3]]
	dash, from, end := slices.Concat(indent, []byte("- ")), key[2], key[2]
	var items []view
	for line := range bytes.Lines(doc.text[key[2]:]) {
		if bytes.HasPrefix(line, dash) && end > from {
			items, from = append(items, doc.text[from:end]), end
		} else if !bytes.HasPrefix(line, dash) && !bytes.ContainsAny(line[:1], " #\n") {
			break
		}
		end += len(line)
	}
	items = append(items, doc.text[from:end])

	var list metav1.TypeMeta
	rest := slices.Concat(doc.text[:key[0]], []byte("items: []\n"), doc.text[end:])
	if len(rest) >= largeDocument || checkSize(rest) != nil || !isOneBlock(rest) {
		return false
	}
	raw, err := yaml.YAMLToJSONStrict(rest)
	if err != nil || kjson.UnmarshalCaseSensitivePreserveInts(raw, &list) != nil || !strings.HasSuffix(list.Kind, "List") {
		return false
	}
	list.Kind = strings.TrimSuffix(list.Kind, "List")
	for item := range doc.pieces(items) {
		start(func(s *Set) { s.parseDocument(item, list, s.now) }) // Each is a sequence of one.
	}
	return true
}
