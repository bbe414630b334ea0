package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits that keep the cost of YAML in proportion to its size.
const (
	// maxDocumentSize is more than an API server accepts of one object.
	maxDocumentSize = 8 << 20
	maxAliased      = 4 << 20
	maxAliasFactor  = 100
)

var (
	errDocumentSize = fmt.Errorf("the YAML document is larger than %d MiB, and is no plain list of items; split it, or exclude its file", maxDocumentSize>>20)
	errAliases      = fmt.Errorf("aliases may add at most %d MiB to a YAML document, and at most %d times its size", maxAliased>>20, maxAliasFactor)
)

func checkSize(text []byte) error {
	if len(text) > maxDocumentSize {
		return errDocumentSize
	}
	if bytes.IndexByte(text, '&') < 0 || bytes.IndexByte(text, '*') < 0 {
		return nil
	}
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return err
	}
	limit := len(text) + min(maxAliased, maxAliasFactor*len(text))
	if expandedSize(&root, map[*yaml.Node]int{}, limit) > limit {
		return errAliases
	}
	return nil
}

// expandedSize returns the size of a node once its aliases are replaced, or any number above limit
// if it is larger. anchors has the sizes of the anchored nodes that have been measured.
func expandedSize(node *yaml.Node, anchors map[*yaml.Node]int, limit int) int {
	if node.Kind == yaml.AliasNode {
		if size, known := anchors[node.Alias]; known {
			return size
		}
		return limit + 1 // It lies within its own anchor.
	}
	size := 1 + len(node.Value)
	for i := 0; i < len(node.Content) && size <= limit; i++ {
		size += expandedSize(node.Content[i], anchors, limit)
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}

// isOneBlock reports whether a document begins with a key or an item at the margin, and has no end marker.
// A decoder then reads all of it or fails.
func isOneBlock(text []byte) bool {
	if bytes.Contains(text, []byte("\n...")) || bytes.Contains(text, []byte("\n%")) {
		return false
	}
	for line := range bytes.Lines(text) {
		if content := bytes.TrimSpace(line); len(content) > 0 && content[0] != '#' && !bytes.HasPrefix(line, []byte("---")) {
			return bytes.HasPrefix(line, []byte("- ")) || 'a' <= line[0] && line[0] <= 'z' && bytes.ContainsRune(line, ':')
		}
	}
	return true
}

// hidesAnObject finds what kubectl's decoder passes over: all that follows the first
// value, and the first of two objects that have run together.
func (s *Set) hidesAnObject(text []byte) bool {
	var first, next yaml.Node
	values := yaml.NewDecoder(bytes.NewReader(text))
	if values.Decode(&first) != nil {
		return false
	}
	return s.hidesAKind(&first) || !errors.Is(values.Decode(&next), io.EOF)
}

// hidesAKind reports whether, at any depth, a later key replaces a kind that we read.
func (s *Set) hidesAKind(node *yaml.Node) bool {
	ours := false
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value != "kind" {
			continue
		}
		if ours {
			return true
		}
		ours = s.reads(strings.TrimSuffix(node.Content[i+1].Value, "List"))
	}
	return slices.ContainsFunc(node.Content, s.hidesAKind)
}
