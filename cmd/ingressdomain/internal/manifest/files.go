package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize is several times a dump of 10,000 Ingresses.
const maxFileSize = 128 << 20

// resemblesManifest also matches a NUL byte, because UTF-16 with no byte-order mark hides the words.
var resemblesManifest = regexp.MustCompile(`apiVersion|kind|\x00`)

// readFile parses a file. If the file was only found in a folder and does not look like a manifest,
// such as a tsconfig.json with comments, a fault in it is a note and not an error.
func (s *Set) readFile(file string, named bool, start func(step)) {
	text, err := ReadFile(file, s.Stdin)
	switch {
	case err != nil:
		start(failure(err))
	case file == "-" && len(bytes.TrimSpace(text)) == 0:
		start(failure(errEmptyStdin))
	case !named && !resemblesManifest.Match(text):
		start(func(s *Set) {
			part := s.part()
			part.parse(file, text, part.now)
			if len(part.Errors) > 0 {
				part.Errors, part.Notes = nil, append(part.Notes, fmt.Sprintf("%v; the file names no kind, and is skipped", part.Errors[0]))
			}
			s.add(part)
		})
	default:
		s.parse(file, text, start)
	}
}

// ReadFile returns a file, or stdin for "-", as UTF-8 with no byte-order mark.
func ReadFile(file string, stdin io.Reader) ([]byte, error) {
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer func() { _ = opened.Close() }()
		stdin = opened
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(stdin, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(text) > maxFileSize {
		err = errors.New("the file is larger than 128 MiB; split it")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return text, nil
}
