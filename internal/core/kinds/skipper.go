package kinds

// The predicates of a RouteGroup only narrow what its hosts match.
var routeGroup = describedWithPaths("RouteGroup", []Field{
	{Path: "spec.hosts[]", Role: RoleRoute, WhenEmpty: EmptyIsCatchAll},
	{Path: "spec.tls[].hosts[]", Role: RoleCertificate},
}, "spec.routes[].path", "zalando.org", "routegroups", "v1")
