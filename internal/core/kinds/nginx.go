package kinds

// A VirtualServerRoute repeats the host of the VirtualServer that picks it, so only its
// snippets count. A TransportServer with no host is on a port that an administrator has
// set aside for it.
var nginxKinds = []*Kind{
	described("VirtualServer", []Field{
		{Path: "spec.host", Role: RoleRoute},
		{Path: "spec.http-snippets", Role: RoleRawConfig},
		{Path: "spec.server-snippets", Role: RoleRawConfig},
		{Path: "spec.routes[].location-snippets", Role: RoleRawConfig},
	}, "k8s.nginx.org", "virtualservers", "v1").classedBy(classField),
	described("VirtualServerRoute", []Field{
		{Path: "spec.subroutes[].location-snippets", Role: RoleRawConfig},
	}, "k8s.nginx.org", "virtualserverroutes", "v1"),
	described("TransportServer", []Field{
		{Path: "spec.host", Role: RoleRoute},
		{Path: "spec.serverSnippets", Role: RoleRawConfig},
		{Path: "spec.streamSnippets", Role: RoleRawConfig},
	}, "k8s.nginx.org", "transportservers", "v1", "v1alpha1").classedBy(classField),
}
