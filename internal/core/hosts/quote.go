package hosts

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// maxQuoted lets the longest wildcard host through whole.
const maxQuoted = 255

// Quote makes a tenant's text safe to put in a message, header or log. It returns s in quotes, in
// printable ASCII on one line. Text that comes to more than 255 characters is cut, and "..."
// follows the closing quote.
func Quote(s string) string {
	length := 0
	for i, r := range s {
		// An invalid byte counts as U+FFFD here, whose escape is the longer one.
		length += len(strconv.QuoteToASCII(string(r))) - len(`""`)
		if length > maxQuoted {
			return strconv.QuoteToASCII(s[:i]) + "..."
		}
	}
	return strconv.QuoteToASCII(s)
}

// Brief returns a text that a permit can hold and a person can read, and that differs for any two
// texts. It is s itself if that is short and plain, and otherwise its beginning and its digest.
func Brief(s string) string {
	const longest, kept = 200, 120
	odd := strings.IndexFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
	if odd < 0 && len(s) <= longest && !strings.Contains(s, briefMark) {
		return s
	} else if odd < 0 {
		odd = len(s)
	}
	return fmt.Sprintf("%s%s%x", s[:min(odd, kept)], briefMark, sha256.Sum256([]byte(s)))
}

const briefMark = "... sha256:"
