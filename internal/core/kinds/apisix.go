package kinds

// Each rule of an ApisixRoute stands alone, so any one without hosts takes them all.
var apisixKinds = []*Kind{
	describedWithPaths("ApisixRoute", []Field{
		{Path: "spec.http[].match.hosts[]", Role: RoleRoute, WhenEmpty: EmptyIsCatchAll},
		{Path: "spec.stream[].match.host", Role: RoleRoute, WhenEmpty: EmptyIsCatchAll},
		{Path: "spec.http[].match.filter_func", Role: RoleRawConfig},
	}, "spec.http[].match.paths[]", "apisix.apache.org", "apisixroutes", "v2").classedBy(classField),
	described("ApisixTls", []Field{
		{Path: "spec.hosts[]", Role: RoleCertificate},
	}, "apisix.apache.org", "apisixtlses", "v2"),
}
