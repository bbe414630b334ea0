// Command acme runs cert-manager's controllers beside Pebble, an ACME server for tests, and a DNS server
// that has every name on loopback. cert-manager publishes its controllers as packages, but not its command.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"net/http"
	"reflect"
	"time"

	"github.com/cert-manager/cert-manager/pkg/controller"
	_ "github.com/cert-manager/cert-manager/pkg/controller/acmechallenges"
	_ "github.com/cert-manager/cert-manager/pkg/controller/acmeorders"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificate-shim/ingresses"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/acme"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/approver"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/ca"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/selfsigned"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/issuing"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/keymanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/readiness"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/requestmanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/trigger"
	_ "github.com/cert-manager/cert-manager/pkg/controller/clusterissuers"
	_ "github.com/cert-manager/cert-manager/pkg/controller/issuers"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/acme"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/ca"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/selfsigned"
	"github.com/letsencrypt/pebble/v2/ca"
	"github.com/letsencrypt/pebble/v2/db"
	"github.com/letsencrypt/pebble/v2/va"
	"github.com/letsencrypt/pebble/v2/wfe"
	"github.com/miekg/dns"
)

func main() {
	kubeconfig := flag.String("cluster", "", "kubeconfig file")
	address := flag.String("address", "", "where Pebble listens")
	certificate := flag.String("certificate", "", "Pebble's certificate and key, without .crt and .key")
	proxyPort := flag.Int("proxy-port", 0, "the port on loopback to which Pebble sends challenges")
	flag.Parse()

	runControllers(*kubeconfig)
	store := db.NewMemoryStore()
	authority := ca.New(log.Default(), store, "", "ecdsa", 0, 1, map[string]ca.Profile{"default": {}})
	validator := va.New(log.Default(), *proxyPort, 0, false, serveDNS(), store)
	frontEnd := wfe.New(log.Default(), store, validator, authority, []string{"pebble.test"}, false, false, 1, 1)
	// Each order must need a challenge. At its lowest setting, 0, Pebble still reuses one authorization in a hundred.
	*(*int)(reflect.ValueOf(&frontEnd).Elem().FieldByName("authzReusePercent").Addr().UnsafePointer()) = -1
	log.Fatal(http.ListenAndServeTLS(*address, *certificate+".crt", *certificate+".key", frontEnd.Handler()))
}

func runControllers(kubeconfig string) {
	ctx := context.Background()
	factory, err := controller.NewContextFactory(ctx, controller.ContextOptions{
		Kubeconfig:         kubeconfig,
		IssuerOptions:      controller.IssuerOptions{ClusterResourceNamespace: "default"},
		ACMEOptions:        controller.ACMEOptions{HTTP01SolverImage: "example.test/solver", DNS01CheckRetryPeriod: time.Second},
		SchedulerOptions:   controller.SchedulerOptions{MaxConcurrentChallenges: 60},
		CertificateOptions: controller.CertificateOptions{CertificateRequestMinimumBackoffDuration: time.Hour, CertificateRequestMaximumBackoffDuration: time.Hour},
	})
	must(err)
	for _, build := range controller.Known() {
		built, err := build(factory)
		must(err)
		go func() { must(built.Run(5, ctx)) }()
	}
	shared, err := factory.Build()
	must(err)
	shared.SharedInformerFactory.Start(ctx.Done())
	shared.KubeSharedInformerFactory.Start(ctx.Done())
	shared.HTTP01ResourceMetadataInformersFactory.Start(ctx.Done())
}

// serveDNS returns its address.
func serveDNS() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	go func() {
		must(dns.ActivateAndServe(listener, nil, dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
			answer := new(dns.Msg).SetReply(query)
			if question := query.Question[0]; question.Qtype == dns.TypeA {
				answer.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.IPv4(127, 0, 0, 1)}}
			}
			must(w.WriteMsg(answer))
		})))
	}()
	return listener.Addr().String()
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
