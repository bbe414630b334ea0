package hosts

import "strconv"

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
