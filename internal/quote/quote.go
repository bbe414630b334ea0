// Package quote makes tenants' text safe to put in a message, header or log.
package quote

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// limit lets the longest wildcard host through whole.
const limit = 255

// Text returns s in quotes, in printable ASCII on one line. Text that comes to more
// than 255 characters is cut, and "..." follows the closing quote.
func Text(s string) string {
	length := 0
	for i, r := range s {
		// An invalid byte counts as U+FFFD here, whose escape is the longer one.
		if length += len(strconv.QuoteToASCII(string(r))) - len(`""`); length > limit {
			return strconv.QuoteToASCII(s[:i]) + "..."
		}
	}
	return strconv.QuoteToASCII(s)
}

// Some joins the first few items, and counts the rest.
func Some(items []string) string {
	const few = 8
	if len(items) <= few {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
}

// Line escapes what could end a line or steer a terminal, and leaves all else. It is
// for file names, and for messages of libraries that repeat their input.
func Line(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
