package kinds

// An HTTPProxy with no virtual host is a child, which gets only what a root includes it for.
var httpProxy = described("HTTPProxy", []Field{
	{Path: "spec.virtualhost.fqdn", Role: RoleRoute},
}, "projectcontour.io", "httpproxies", "v1").classedBy(classField | classAnnotations)
