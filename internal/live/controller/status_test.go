package controller

import (
	"strings"
	"testing"

	"github.com/ingressdomain/admission/api/v1alpha1"
)

func TestOwnersFitTheirColumn(t *testing.T) {
	byLabel, long := &v1alpha1.NamespaceSelector{MatchLabels: map[string]v1alpha1.LabelValue{"team": "red"}}, strings.Repeat("x", 63)
	for _, tc := range []struct {
		listed   string
		selector *v1alpha1.NamespaceSelector
		want     string
	}{
		{"", nil, "<nobody>"},
		{"shop", &v1alpha1.NamespaceSelector{}, "<all>"},
		{"", byLabel, "<by label>"},
		{"shop blog", nil, "shop,blog"},
		{"shop", byLabel, "shop +label"},
		{"payments orders checkout", nil, "payments +2"},
		{long, nil, "xxxxxxxxxxxxxxx..."},
		{strings.Repeat(long+" ", 1000), byLabel, "xxx... +999 +label"},
	} {
		if got := sumUp(strings.Fields(tc.listed), tc.selector); got != tc.want || len(got) > ownersWidth {
			t.Errorf("%.80s: got %q, want %q", tc.listed, got, tc.want)
		}
	}
}
