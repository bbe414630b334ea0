package kinds

// The SNI domains of a Gloo VirtualService take those connections, whatever its domains are.
var glooVirtualService = described("VirtualService", []Field{
	{Path: "spec.virtualHost.domains[]", Role: RoleRoute, WhenEmpty: EmptyIsCatchAll},
	{Path: "spec.sslConfig.sniDomains[]", Role: RoleListener},
}, "gateway.solo.io", "virtualservices", "v1")
