// Package version says what was built, with or without linker flags.
package version

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// stamp is set by the linker in a release.
var stamp string

// Get returns the version of this project, or "devel" if the build recorded none.
func Get() string {
	if info, ok := debug.ReadBuildInfo(); ok && stamp == "" && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return cmp.Or(stamp, "devel")
}

// Of returns the version of a linked module, or "" if the build did not record it.
func Of(module string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == module {
				return dep.Version
			}
		}
	}
	return ""
}
