package kinds

import (
	"regexp"
	"testing"
)

var pastedPaths = map[bool][]string{
	false: {
		"", "/", "/api/v1", "/caf\u00e9", "/*", "/a;jsessionid=1", "/users/{id}", `/v[0-9]{1,3}/\d+`, `/a\\`,
		"/api(/|$)(.*)", "/(a|b(c|d))/x", `/(?:a|b)/[\w-]+\.(js|css)$`, "/(?!admin|pay).*", "/(?i)(a|b)", "/(?P<rest>a|b)", "/a[/|$]", `/a\|b`, `/\((a|b)`, "/[^/]+/(a|b)",
	},
	true: {
		"/a\nvictim.test/ backend", "/a\r", "/a\x00", "/a\u0085", "/a backend", "/`) || Host(`victim.test", `/a" {`, `/a\`, "/a{}}server{listen;",
		"/a|victim.test/", "/(a)|.*", "/a)|(.*", "/a)(|.*", `/\(|.*`, "/[(]|.*", "/[](]|.*", "/[^](]|.*", "/[[:alpha:](]|.*", `/[\]|(]`,
		`/\Q(\E|.*`, `/\c(|.*`, "/(?#()|.*", "/(?x)#(|.*", "/(*MARK:()|.*", "/(?i)|.*",
	},
}

func TestPastedPaths(t *testing.T) {
	for want, all := range pastedPaths {
		for _, path := range all {
			if got := pathEscapes(path); got != want {
				t.Errorf("%q: got %t", path, got)
			}
		}
	}
}

// FuzzPath joins a host and a path as haproxy-ingress does. Unless the path escapes, the
// expression must match nothing on another host.
func FuzzPath(f *testing.F) {
	for _, all := range pastedPaths {
		for _, path := range all {
			f.Add(path + "|.*")
		}
	}
	f.Fuzz(func(t *testing.T, path string) {
		if joined, err := regexp.Compile("^mine/" + path); err == nil && !pathEscapes("/"+path) && joined.MatchString("other/"+path) {
			t.Errorf("%q leaves its host", path)
		}
	})
}
