package kinds

// A DomainMapping is named after its host.
var domainMapping = described("DomainMapping", []Field{
	{Path: "metadata.name", Role: RoleRoute},
}, "serving.knative.dev", "domainmappings", "v1beta1", "v1alpha1")
