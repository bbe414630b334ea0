package kinds

// A rule of a TCPIngress that has no host takes its whole port.
var kongTCPIngress = described("TCPIngress", []Field{
	{Path: "spec.rules[].host", Role: RoleRoute, WhenEmpty: EmptyIsCatchAll},
	{Path: "spec.tls[].hosts[]", Role: RoleCertificate},
}, "configuration.konghq.com", "tcpingresses", "v1beta1").classedBy(classAnnotations)
