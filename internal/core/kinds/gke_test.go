package kinds

import "testing"

func TestManagedCertificateUses(t *testing.T) {
	testUses(t, map[string]usesCase{
		"each domain is certified": {object("networking.gke.io/v1 ManagedCertificate", `domains: [a.test, b.test]`), "spec.domains[0] certificate a.test; spec.domains[1] certificate b.test"},
		"none is no use":           {object("networking.gke.io/v1beta1 ManagedCertificate", ``), ""},
	})
}
