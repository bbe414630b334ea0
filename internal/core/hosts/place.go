package hosts

// Place is a field of some kind, described so that a message can speak of it without knowing the
// kind. Each is declared once, and compared by address.
type Place struct {
	// Path has "[]" where an index or an annotation's key goes.
	Path string
	// Noun is what a message calls the object.
	Noun string
	// CatchAll and Remedy say why a catch-all here is one, and how to do without it.
	CatchAll, Remedy string
	// Problem, if set, says what is wrong with any use here that is refused, and Reason is the code for a barred one.
	Problem, Reason string
	// Latent is set if a use is made here only in some surroundings.
	Latent bool
	// OnHost is set for a barred use whose value begins with a host, and goes on after a "/" or a space.
	OnHost bool
	// AtEdge is set where a platform's shared Gateway is expected to name its
	// tenants' hosts, so that a refusal can point to the Edge privilege.
	AtEdge bool
	// Pasted is set for a path or a match, which is raw config only if it can escape.
	Pasted bool
	// HasPaths is set for hosts that the paths of the object's scope go with.
	HasPaths bool
	// Ranked is set where those paths count only for permits. To a policy, the host is taken whole.
	Ranked bool
	// Challenge is set for a DNS record that answers an ACME challenge, and nothing else.
	Challenge bool
	// Delegates is set for the wildcard of a DNS record that hands a whole domain to other name servers.
	Delegates bool
	// InTLS is set where a host gets a certificate and no traffic, which is all that
	// wildcards: TLSOnly allows.
	InTLS bool
	// Generated is set for a host that a server makes of the object's name and namespace, which no policy need list.
	Generated bool
	// Defaulted is set for a host that a policy's defaultHost fills in when it is empty.
	Defaulted bool
	// Escape, if set, is another way to have any refused host here admitted.
	Escape string
	// Shared is set for raw config that bears on every host of a proxy as it is meant to.
	Shared bool
	// Rule is set if a release began to refuse what is here. It names that rule in the record of adoptions.
	Rule Rule
	// Bearer is set for annotations.
	Bearer Bearer
}

// Bearer is a set of the sorts of object that carry annotations. A key counts only on
// those from which some controller reads it.
type Bearer uint8

// The bearers.
const (
	// OnRouting is Ingress and Gateway API.
	OnRouting Bearer = 1 << iota
	// OnService is a Service, and whatever controllers copy to one.
	OnService
	// OnOther is every other kind.
	OnOther
	// OnStream is a kind of one of those that routes connections by their SNI alone.
	OnStream

	OnAny = OnRouting | OnService | OnOther
)
