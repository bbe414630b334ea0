package claims

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/internal/core/verdict"
)

// Claim is all that is kept of a HostClaim. It is immutable.
type Claim struct {
	Host      string
	Namespace string
	// Unverified is set if the name was backfilled without a yes from the verifier.
	Unverified bool
	// Unrouted is set if no route has kept it.
	Unrouted bool

	uid             types.UID
	resourceVersion string
	renewals        int64
	// since and unusedSince are in Unix seconds, or zero.
	since, unusedSince int64
}

// Described returns what the claim itself says.
func (c *Claim) Described() *verdict.Claim {
	return &verdict.Claim{Namespace: c.Namespace, Unverified: c.Unverified, Unrouted: c.Unrouted, Since: c.since}
}

// UID is that of the HostClaim.
func (c *Claim) UID() types.UID { return c.uid }

// Since returns when the namespace got the claim, or nil if that is not known.
func (c *Claim) Since() *metav1.Time { return timeOf(c.since) }

func timeOf(seconds int64) *metav1.Time {
	if seconds == 0 {
		return nil
	}
	return &metav1.Time{Time: time.Unix(seconds, 0).UTC()}
}

func (c *Claim) sameVersion(other *Claim) bool {
	if c == nil || other == nil {
		return c == other
	}
	return c.uid == other.uid && c.resourceVersion == other.resourceVersion
}

// sameTaking reports whether nobody has taken or renewed the claim between two versions of it.
func (c *Claim) sameTaking(other *Claim) bool {
	if c == nil || other == nil {
		return c == other
	}
	return c.uid == other.uid && c.renewals == other.renewals && c.Namespace == other.Namespace
}

// renews reports whether a claim says what the old one did.
func (c *Claim) renews(old *Claim) bool {
	return c != nil && old != nil && c.Namespace == old.Namespace && c.Unverified == old.Unverified && c.since == old.since
}

// DigestClaim reduces a HostClaim to what is kept of it. A claim with no valid
// namespace keeps its name from everyone until it is released.
func DigestClaim(object *unstructured.Unstructured) *Claim {
	namespace, _, _ := unstructured.NestedString(object.Object, "spec", "namespace")
	renewals, _, _ := unstructured.NestedInt64(object.Object, "spec", "renewals")
	unrouted, _, _ := unstructured.NestedBool(object.Object, "spec", "unrouted")
	seconds := func(field string) int64 {
		text, _, _ := unstructured.NestedString(object.Object, "spec", field)
		if at, err := time.Parse(time.RFC3339, text); err == nil {
			return at.Unix()
		}
		return 0
	}
	return &Claim{
		Host:            object.GetName(),
		Namespace:       namespace,
		Unverified:      object.GetLabels()[unverifiedLabel] == "true",
		Unrouted:        unrouted,
		uid:             object.GetUID(),
		resourceVersion: object.GetResourceVersion(),
		renewals:        renewals,
		since:           seconds("since"),
		unusedSince:     seconds("unusedSince"),
	}
}
