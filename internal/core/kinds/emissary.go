package kinds

// A Mapping with no host joins every Host that selects it.
var emissaryKinds = []*Kind{
	described("Host", []Field{
		{Path: "spec.hostname", Role: RoleListener, WhenEmpty: EmptyIsCatchAll},
	}, "getambassador.io", "hosts", "v3alpha1", "v2"),
	inEither(
		describedWithPaths("Mapping", mappingFields(EmptyIsCatchAll), "spec.prefix", "getambassador.io", "mappings", "v3alpha1"),
		describedWithPaths("Mapping", mappingFields(EmptyIsNothing), "spec.prefix", "getambassador.io", "mappings", "v2", "v1")),
	described("TCPMapping", []Field{
		{Path: "spec.host", Role: RoleRoute, WhenEmpty: EmptyIsCatchAll},
	}, "getambassador.io", "tcpmappings", "v3alpha1", "v2", "v1"),
	described("TLSContext", []Field{
		{Path: "spec.hosts[]", Role: RoleListener},
	}, "getambassador.io", "tlscontexts", "v3alpha1", "v2", "v1"),
}

// mappingFields takes what an empty spec.hostname means. The old versions store that field but
// ignore it, so there only spec.host prevents a catch-all. The :authority header never does.
func mappingFields(hostname WhenEmpty) []Field {
	return []Field{
		{Path: "spec.hostname", Role: RoleRoute, WhenEmpty: hostname},
		{Path: "spec.host", Role: RoleRoute, WhenEmpty: EmptyIsCatchAll},
		{Path: "spec.headers.:authority", Role: RoleRoute},
		{Path: "spec.host_regex", Role: RoleRawConfig},
	}
}
