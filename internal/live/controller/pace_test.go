package controller

import (
	"testing"
	"time"
)

func TestRestBetweenPasses(t *testing.T) {
	const never = time.Hour
	seen := revision{rules: rulesRevision{namespaces: 1}}
	newRule, newObject, newClaim := seen, seen, seen
	newRule.rules.namespaces++
	newObject.objects++
	newClaim.claims++

	for name, c := range map[string]struct {
		last      lastPass
		revision  revision
		surprises uint64
		rest      time.Duration
	}{
		"nothing has changed":               {lastPass{revision: seen, took: time.Millisecond}, seen, 0, never},
		"a small cluster follows at once":   {lastPass{revision: seen, took: time.Millisecond}, newObject, 0, time.Second},
		"a failed pass is tried again":      {lastPass{}, seen, 0, time.Second},
		"a rule gets a sixteenth of a core": {lastPass{revision: seen, took: 100 * time.Millisecond}, newRule, 0, 1500 * time.Millisecond},
		"so does an edited status":          {lastPass{revision: seen, took: 100 * time.Millisecond}, seen, 1, 1500 * time.Millisecond},
		"objects get far less":              {lastPass{revision: seen, took: 25 * time.Millisecond}, newObject, 0, 5 * time.Second},
		"and so do claims":                  {lastPass{revision: seen, took: 25 * time.Millisecond}, newClaim, 0, 5 * time.Second},
		"a slow machine waits for seconds":  {lastPass{revision: seen, took: time.Second}, newObject, 0, 10 * time.Second},
		"a huge cluster for a minute more":  {lastPass{revision: seen, took: time.Second, objects: 100000}, newObject, 0, 70 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			for after, want := range map[time.Duration]bool{c.rest - time.Millisecond: false, c.rest: c.rest != never} {
				if got := c.last.isOutdated(c.revision, c.surprises, c.last.ended.Add(after)); got != want {
					t.Errorf("after %s: got %t, want %t", after, got, want)
				}
			}
		})
	}
}
