package kinds

// The predicates of a RouteGroup only narrow what its hosts match.
var routeGroup = described("RouteGroup", []Field{
	{Path: "spec.hosts[]", Role: RoleRoute, WhenEmpty: EmptyIsCatchAll},
	{Path: "spec.tls[].hosts[]", Role: RoleCertificate},
}, "zalando.org", "routegroups", "v1")
