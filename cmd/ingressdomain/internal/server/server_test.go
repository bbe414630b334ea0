package server

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
)

func TestALeavingServerEndsEachConnectionWithItsAnswer(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	server := httptest.NewServer(closingAfter(ctx, http.NotFoundHandler()))
	defer server.Close()
	for _, leaving := range []bool{false, true} {
		answer, err := server.Client().Get(server.URL)
		fixture.Must(t, err)
		if fixture.Must(t, answer.Body.Close()); answer.Close != leaving {
			t.Errorf("leaving is %t, and closing %t", leaving, answer.Close)
		}
		leave()
	}
}
