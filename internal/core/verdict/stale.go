package verdict

// Facts is a set of things that a verdict can rest on, and that a cache can be wrong about.
type Facts uint32

// The facts.
const (
	// Exemptions are those that name the namespace.
	Exemptions Facts = 1 << iota
	// Synced means that the policies and namespaces are at most seconds old.
	Synced
	// Labels are those of the namespace.
	Labels
	// RehearsedLabels are the same, where only a Warn policy asks for them.
	RehearsedLabels
	// Neighbours are the stored objects that latent uses are compared with, at most seconds old. FreshNeighbours
	// have every write that came before the request, and Namesakes are those of them in the request's API group.
	Neighbours
	FreshNeighbours
	Namesakes
	// FreshClaims have every write that came before the request.
	FreshClaims
	// Setup is the classes and cluster-wide issuers.
	Setup
	// Loans are the grants of those who lend, and CachedClaims the claims that no plan reads again.
	Loans
	CachedClaims
	// Adoption means that every enforced kind has been adopted.
	Adoption
	// ClaimsTaken means that the claims of the first-come names are read or written.
	ClaimsTaken
	// Policies and Grants have every write that came before the request.
	Policies
	Grants
	// GrantersLabels are those of the namespaces that lend.
	GrantersLabels
	// Holders are those of the names that exemptions let in.
	Holders
)

// Stale returns the first fact that the verdict rests on and that is not among the fresh ones, or
// Policies and Grants together, which are read side by side. With none, the verdict is final. A write
// that takes nothing rests on the caches alone.
func (v *Verdict) Stale(fresh Facts) Facts {
	open := v.Takes && v.Unknown == nil
	for _, step := range [...]struct {
		fact    Facts
		matters bool
	}{
		// An exemption comes first, since it may be there for the very cache that has failed.
		{Exemptions, v.exemptPart != nil},
		{Synced, v.hasUses && v.Unknown == nil},
		{Labels, open && v.LabelsInDoubt},
		{RehearsedLabels, open && v.RehearsalInDoubt && fresh&Labels == 0},
		{v.doubts & Setup, v.Unknown == nil},
		{v.doubts & Neighbours, v.Unknown == nil},
		{v.doubts & Namesakes, v.Unknown == nil},
		{v.doubts & FreshNeighbours, v.Unknown == nil},
		{v.doubts & FreshClaims, v.Unknown == nil},
		// A borrower writes no claim, so nothing else would reveal a stale grant or claim.
		{Loans, open && v.Refuses && v.Grant != nil},
		{CachedClaims, open && v.Refuses && v.restsOnClaims},
		{Adoption, open && v.sharesUnadopted},
		{ClaimsTaken, open && v.Plan != nil},
		{Adoption, open && v.adoptionCouldAdmit()},
		// No refusal may come of a rule that this server has yet to see.
		{Policies | Grants, open && v.PolicyCouldAdmit() && v.grantCouldAdmit()},
		{Policies, open && v.PolicyCouldAdmit()},
		{GrantersLabels, open && v.PolicyCouldAdmit() && v.GrantersLabelsMatter},
		{Exemptions, v.Blocks()},
		{Holders, v.ExemptPart() != nil},
	} {
		if stale := step.fact &^ fresh; step.matters && stale != 0 {
			return stale
		}
	}
	return 0
}

// Outliving returns those of the fresh facts that stay so when a change of one has led to a new verdict.
func (fresh Facts) Outliving(changed Facts) Facts {
	if changed == Exemptions { // The new verdict is on other uses.
		return fresh & (Exemptions | Labels | RehearsedLabels)
	}
	return fresh &^ ClaimsTaken // It has a plan of its own.
}
