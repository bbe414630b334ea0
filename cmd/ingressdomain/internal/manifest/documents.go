package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// largeDocument is the size from which a YAML list is parsed item by item, and from which
// only one document is parsed at a time. Parsing takes up to 100 times the size in memory.
const largeDocument = 256 << 10

var (
	newline = []byte("\n")
	// parsingLarge is held while a large document is parsed.
	parsingLarge sync.Mutex
)

// documents splits a file as kubectl would. After an error it yields no more.
func documents(file string, content []byte) iter.Seq2[*document, error] {
	if bytes.IndexByte(content, '\r') >= 0 {
		content = bytes.ReplaceAll(bytes.ReplaceAll(content, []byte("\r\n"), newline), []byte("\r"), newline)
	}
	if !bytes.HasSuffix(content, newline) { // The reader would drop a last line that just fills its buffer.
		content = append(content, '\n')
	}
	return func(yield func(*document, error) bool) {
		source := bytes.NewReader(content)
		buffer := bufio.NewReaderSize(source, min(len(content), 4096))
		reader := utilyaml.NewYAMLReader(buffer)
		for line, offset := 1, 0; ; {
			text, err := reader.Read()
			end := len(content) - source.Len() - buffer.Buffered()
			if errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(nil, &Error{file, 1 + bytes.Count(bytes.TrimSuffix(content[:end], newline), newline), fmt.Errorf("%w; the file was read only up to line %d", err, line-1)})
				return
			}
			// A slice of the file stands in for the reader's copy, to save memory.
			if !yield(&document{file: file, line: line, text: content[offset:min(offset+len(text), end)]}, nil) {
				return
			}
			line, offset = line+bytes.Count(text, newline)+1, end // The reader drops the line of the separator.
		}
	}
}

// helmSource is the comment with which helm template begins each document.
var helmSource = regexp.MustCompile(`\A(?:---\s*\n)?# Source: (.+)\n`)

func (s *Set) parse(file string, content []byte, start func(step)) {
	for doc, err := range documents(file, content) {
		if err != nil {
			start(failure(err))
			return
		}
		if found := helmSource.FindSubmatchIndex(doc.text[:min(len(doc.text), 4096)]); file == "-" && found != nil {
			doc = &document{file: s.sourceFile(string(doc.text[found[2]:found[3]])), line: 1, text: doc.text[found[1]:]}
		}
		if len(doc.text) < largeDocument {
			start(func(s *Set) { s.parseDocument(doc, metav1.TypeMeta{}, s.now) })
		} else if !splitList(doc, start) {
			part := s.part()
			part.parseDocument(doc, metav1.TypeMeta{}, start)
			start(func(s *Set) { s.add(part) })
		}
	}
}

// sourceFile returns the path of a template. Helm's begins with the chart's name, which need
// not be that of its folder.
func (s *Set) sourceFile(source string) string {
	if _, within, _ := strings.Cut(source, "/"); s.SourceRoot != "" && isChart(s.SourceRoot) {
		source = within
	}
	return filepath.Join(s.SourceRoot, source)
}

// now runs a step at once.
func (s *Set) now(run step) { run(s) }

// parseDocument reads one YAML document, or a series of JSON values. Each item of a JSON list is
// passed to start as a step of its own.
func (s *Set) parseDocument(doc *document, implied metav1.TypeMeta, start func(step)) {
	if values := jsonValues(doc.text); values != nil {
		for value := range doc.pieces(values) {
			s.parseJSON(value, implied, 0, start)
		}
		return
	}
	if len(doc.text) >= largeDocument {
		parsingLarge.Lock()
		defer parsingLarge.Unlock()
	}
	if raw, err := s.toJSON(doc); err != nil {
		s.Errors = append(s.Errors, err)
	} else {
		s.parseValue(raw, Position{doc: doc}, implied, 0)
	}
}

// jsonValues splits text into its JSON values. It returns nil if text is not JSON.
func jsonValues(text []byte) (values []view) {
	if bytes.HasPrefix(text, []byte("---")) { // The reader leaves the separator that begins a file.
		_, text, _ = bytes.Cut(text, newline)
	}
	rest := bytes.TrimSpace(text)
	if len(rest) == 0 || rest[0] != '{' && rest[0] != '[' {
		return nil
	} else if json.Valid(rest) {
		return []view{rest}
	}
	for decoder, from := json.NewDecoder(bytes.NewReader(rest)), int64(0); ; from = decoder.InputOffset() {
		if err := decoder.Decode(new(view)); errors.Is(err, io.EOF) {
			return values
		} else if err != nil {
			return nil
		}
		values = append(values, bytes.TrimSpace(rest[from:decoder.InputOffset()]))
	}
}

// toJSON uses kubectl's decoder, so that it reads YAML as kubectl would. That decoder silently
// drops a repeated key, and whatever follows the first value. A document that may have either is
// parsed a second time, to see whether an object was lost.
func (s *Set) toJSON(doc *document) (json.RawMessage, error) {
	at := Position{doc: doc}
	if err := checkSize(doc.text); errors.Is(err, errDocumentSize) || errors.Is(err, errAliases) {
		return nil, &Error{doc.file, doc.line, err}
	} else if err != nil {
		return nil, doc.syntaxError(err)
	}
	if isOneBlock(doc.text) {
		if raw, err := yaml.YAMLToJSONStrict(doc.text); err == nil {
			return raw, nil
		}
	}
	raw, err := yaml.YAMLToJSON(doc.text)
	if err != nil {
		return nil, doc.syntaxError(err)
	}
	if s.hidesAnObject(doc.text) {
		return nil, at.fault(errors.New(`two objects run together, and kubectl would see only one; is a "---" missing?`))
	}
	return raw, nil
}
