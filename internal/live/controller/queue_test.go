package controller

import (
	"strings"
	"testing"
)

func TestNamespacesTakeTurns(t *testing.T) {
	q := newQueue("")
	defer q.ShutDown()
	for _, name := range strings.Fields("a1 a2 a3 b1 c1 c2") {
		q.Add(key{Namespace: name[:1], Name: name})
	}
	var got []string
	for q.Len() > 0 {
		next, _ := q.Get()
		got = append(got, next.Name)
	}
	if strings.Join(got, " ") != "a1 b1 c1 a2 c2 a3" {
		t.Errorf("got %v", got)
	}
}
