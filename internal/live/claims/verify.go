package claims

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// ask gets the verifier's answers on those of some names that it has a say on, and has not answered yet.
func (t *taking) ask(ctx context.Context, names []string) error {
	var questions []question
	for _, name := range names {
		if _, asked := t.answers[name]; !asked && t.rules.Verifies(name) {
			questions = append(questions, question{Namespace: t.plan.Namespace, Host: name, User: t.User})
		}
	}
	if len(questions) == 0 {
		return nil
	}
	answers, err := t.verifier.askAll(ctx, questions, true)
	maps.Copy(t.answers, answers)
	return err
}

// contest lets a yes for the request's namespace outrank a holder that never got one, or no longer does. Where the
// verifier gives no answer, the refusal stands.
func (t *taking) contest(ctx context.Context) error {
	held := sets.New[string]()
	for _, violation := range t.violations {
		if violation.Reason == policy.ReasonHostClaimed && t.rules.Verifies(violation.Use.Value) {
			held.Insert(violation.Use.Value)
		}
	}
	if held.Len() == 0 || held.Len() > verdict.MaxAdded {
		return nil
	} else if err := t.pay(ctx, held.Len()); err != nil {
		return err
	}
	_ = t.ask(ctx, sets.List(held)) // No answer is no yes.
	var doubted []question
	for name := range held {
		switch holder := t.plan.Holder(name, t.claimOf(name)); {
		case !t.answers[name].allowed || !holder.Excludes(t.plan.Namespace):
		case holder.Unverified:
			t.plan.Outrank(name, holder.Namespace)
		default:
			doubted = append(doubted, question{Namespace: holder.Namespace, Host: name})
		}
	}
	if answers, err := t.verifier.askAll(ctx, doubted, true); err == nil {
		for _, q := range doubted {
			if !answers[q.Host].allowed {
				t.plan.Outrank(q.Host, q.Namespace)
			}
		}
	}
	return t.allot(ctx)
}

// verify asks about the names that have no verified claim, and drops those that fail.
func (t *taking) verify(ctx context.Context) error {
	var unverified []string
	for _, name := range t.toTake {
		if !name.Holder.Verified() {
			unverified = append(unverified, name.Host)
		}
	}
	if err := t.ask(ctx, unverified); err != nil {
		return err
	}
	t.toTake = slices.DeleteFunc(t.toTake, func(name verdict.Takeable) bool {
		a, asked := t.answers[name.Host]
		if !asked || a.allowed {
			return false
		}
		violation := name.NotVerified()
		if a.reason != "" {
			violation.Detail = "the verifier says " + hosts.Quote(a.reason)
		}
		t.violations = append(t.violations, violation)
		return true
	})
	return nil
}
