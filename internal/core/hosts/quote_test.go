package hosts

import (
	"strings"
	"testing"
)

func TestQuote(t *testing.T) {
	longest := "*." + strings.Repeat("a", 253)
	for name, tc := range map[string]struct{ in, want string }{
		"the longest host is whole":        {longest, `"` + longest + `"`},
		"longer text is cut":               {longest + "b", `"` + longest + `"...`},
		"control characters are escaped":   {"a\r\nWarning: \x1b[2J\"", `"a\r\nWarning: \x1b[2J\""`},
		"look-alike letters are escaped":   {"\u0430.com\u202e", `"\u0430.com\u202e"`},
		"escapes count toward the length":  {strings.Repeat("\x00", 100), `"` + strings.Repeat(`\x00`, 63) + `"...`},
		"invalid bytes are shown as bytes": {"\xff", `"\xff"`},
	} {
		if got := Quote(tc.in); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}
