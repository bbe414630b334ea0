// Package text formats what the command-line tool prints.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Some joins the first few items, and counts the rest.
func Some(items []string) string {
	const few = 8
	if len(items) <= few {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
}

// Line escapes what could end a line, steer a terminal or pass for a command to a CI runner, and
// leaves all else. It is for file names, and for messages of libraries that repeat their input.
func Line(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	line := runnerCommands.Replace(out.String())
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		return strings.Replace(line, ":", `\x3a`, 1)
	}
	return line
}

// runnerCommands count anywhere in a line, for GitHub Actions and Azure Pipelines.
var (
	runnerCommands       = strings.NewReplacer("##[", `##\x5b`, "##vso[", `##vso\x5b`)
	runnerCommandsInJSON = strings.NewReplacer("##[", `##\u005b`, "##vso[", `##vso\u005b`)
)

// JSON escapes in encoded JSON what Line would. It decodes to the same.
func JSON(encoded string) string {
	var out strings.Builder
	out.Grow(len(encoded))
	for _, r := range encoded {
		if r == '\n' || unicode.IsPrint(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return runnerCommandsInJSON.Replace(out.String())
}
