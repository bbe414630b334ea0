package kinds

// A ManagedCertificate has Google issue a certificate for its domains.
var managedCertificate = described("ManagedCertificate", []Field{
	{Path: "spec.domains[]", Role: RoleCertificate},
}, "networking.gke.io", "managedcertificates", "v1", "v1beta2", "v1beta1")
