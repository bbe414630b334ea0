// Package claims gives each first-come name to one namespace.
//
// The invariant: while a name stays first-come and nobody edits its claim, two
// namespaces are never both admitted to it, through any number of API servers.
//
// It holds because of three rules.
//
//  1. A request that adds a name is admitted only after a write, made since the
//     request began, has left the name's HostClaim with the request's namespace. That
//     write is an atomic create or a compare-and-swap. A cache may refuse, but never
//     admits.
//  2. A claim is deleted only by a sweeper that has seen no renewal of it
//     for at least a minute by its own clock, and then found by a consistent read that
//     no object of the namespace uses the name. Every request that relied on the last renewal
//     has ended by then, since a write request lives for 34 seconds at most, so the
//     read shows what it stored. A later request changes the version, and the
//     deletion's precondition fails. A claim that the Edge privilege ends need not wait, because
//     what relied on it is then allowed without it.
//  3. A claim passes to another namespace only if consistent reads, made after that
//     version of the claim was seen, show that its namespace is not in the name's pool, or
//     has given the name up: by a grant that hands it over, or by having only what Edge allows.
//
// A restored claim counts as an edit. So does a hand-over for a write of the granter's own that is under way,
// and a verifier that says yes to another namespace and no longer to the holder.
//
// A namespace that a DomainGrant lends the name to is admitted on its granter's claim, and takes
// none. Rule 2 covers it too: the claim outlasts the grant by the hold, and no cache does.
//
// A name with no claim is held by the stored object that ranks first for it. This covers
// objects that are older than the plugin until the sweeper backfills their claims.
package claims
