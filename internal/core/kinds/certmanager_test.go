package kinds

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
)

func TestCertificateUses(t *testing.T) {
	names := func(list string) *unstructured.Unstructured {
		return object(fixture.Certificate, "dnsNames: ["+list+"]")
	}
	subject := func(text string) *unstructured.Unstructured {
		return object(fixture.Certificate, fmt.Sprintf("literalSubject: %q", text))
	}
	testUses(t, map[string]usesCase{
		"names are folded":               {names(`A.test., "*.b.test", 192.0.2.1, ""`), "spec.dnsNames[0] certificate a.test; spec.dnsNames[1] certificate *.b.test"},
		"what is no name is raw":         {names(`"*", "a*.test", "a.test:443", bücher.test`), "spec.dnsNames[0] raw; spec.dnsNames[1] raw; spec.dnsNames[2] raw; spec.dnsNames[3] raw"},
		"a single label is local":        {names(`db, "*.db"`), "spec.dnsNames[0] mention db; spec.dnsNames[1] mention *.db"},
		"so is the cluster's DNS":        {names("db.other.svc, db.other.svc.cluster.local"), "spec.dnsNames[0] mention db.other.svc; spec.dnsNames[1] mention db.other.svc.cluster.local"},
		"and localhost":                  {names("a.localhost"), "spec.dnsNames[0] mention a.localhost"},
		"and any private domain":         {names("db.own, db.other"), "spec.dnsNames[0] mention db.own; spec.dnsNames[1] mention db.other"},
		"but no public suffix":           {fixture.Object(fixture.Certificate, "com", "web", `dnsNames: [bank.com, "*.com"]`), "spec.dnsNames[0] certificate bank.com; spec.dnsNames[1] certificate *.com"},
		"nor a name that ends alike":     {names(`"*.a.notsvc", "*.mycluster.local"`), "spec.dnsNames[0] certificate *.a.notsvc; spec.dnsNames[1] certificate *.mycluster.local"},
		"a common name can be a host":    {object(fixture.Certificate, "commonName: A.test"), "spec.commonName certificate a.test"},
		"or any other text":              {object(fixture.Certificate, "commonName: Example Root CA, isCA: true"), ""},
		"a subject can have several":     {subject("O=Shop, cn = a.test+2.5.4.03=b.test;OU=c.test"), "spec.literalSubject certificate a.test; spec.literalSubject certificate b.test"},
		"one in an encoding is raw":      {subject(`CN=a\2etest,CN=#0c06612e74657374,\43N=a.test`), "spec.literalSubject raw; spec.literalSubject raw; spec.literalSubject raw"},
		"an escaped comma is no trouble": {subject(`CN=Doe\, J.,O=B\c3\bccher`), ""},
	})
	testChanges(t, map[string]change{
		"a new name":            {fixture.Certificate, "dnsNames: [a.test]", "dnsNames: [b.test, a.test]", true, false},
		"another issuer":        {fixture.Certificate, "issuerRef: {name: a}", "issuerRef: {name: b}", true, true},
		"becoming an authority": {fixture.Certificate, "", "isCA: true", true, false},
		"not its defaults":      {fixture.Certificate, "issuerRef: {name: a}", "issuerRef: {name: a, kind: Issuer}", false, false},
		"not the life span":     {fixture.Certificate, "dnsNames: [a.test]", "dnsNames: [a.test], duration: 24h", false, false},
	})
}

func TestCertificateRequestUses(t *testing.T) {
	request := func(spec string) *unstructured.Unstructured { return object(fixture.CertificateRequest, spec) }
	block := func(spec string) []byte {
		text, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(spec, "request: "))
		fixture.Must(t, err)
		return text
	}
	two := "request: " + base64.StdEncoding.EncodeToString(append(block(fixture.CSR(nil, "a.test")), block(fixture.CSR(nil, "b.test"))...))
	testUses(t, map[string]usesCase{
		"its names are inside":     {request("issuerRef: {kind: ClusterIssuer}, " + fixture.CSR(nil, "A.test", "db")), "spec.request certificate a.test; spec.request mention db"},
		"every common name counts": {request("issuerRef: {kind: ClusterIssuer}, " + fixture.CSR([]string{"a.test", "b.test", "client"})), "spec.request certificate a.test; spec.request certificate b.test"},
		"a workload's has none":    {request(fixture.CSR(nil)), ""},
		"two requests in one":      {request(two), "spec.request unreadable"},
		"no PEM":                   {request("request: dGV4dA=="), "spec.request unreadable"},
		"no base64":                {request("request: '!'"), "spec.request unreadable"},
		"no request":               {request(""), "spec.request unreadable"},
	})
}
