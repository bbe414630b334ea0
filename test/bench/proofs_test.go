package bench

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/sync/errgroup"

	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

func provedDomain(namespace string, i int) string { return fmt.Sprintf("d%d.%s.test", i, namespace) }

// proofsConfig starts a DNS server in which each provedDomain names its namespace.
func proofsConfig(b *testing.B, recheck string) string {
	const name = "bench.test"
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	fixture.Must(b, err)
	b.Cleanup(func() { _ = conn.Close() })
	server := &dns.Server{PacketConn: conn, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, question *dns.Msg) {
		reply, asked := new(dns.Msg).SetReply(question), question.Question[0].Name
		if labels := strings.Split(asked, "."); labels[0] == policy.ChallengeLabel {
			reply.Answer = []dns.RR{&dns.TXT{
				Hdr: dns.RR_Header{Name: asked, Rrtype: dns.TypeTXT, Class: dns.ClassINET}, Txt: []string{policy.RecordOf(name, labels[2], "").Value},
			}}
		}
		reply.Authoritative = true
		_ = w.WriteMsg(reply)
	})}
	go func() { _ = server.ActivateAndServe() }()
	return fmt.Sprintf("proofs: {cluster: %s, resolver: %q, recheck: %s}", name, conn.LocalAddr(), recheck)
}

// prove writes so many proofs in each namespace.
func prove(b *testing.B, s *cluster.Server, namespaces []string, each int) {
	var creating errgroup.Group
	creating.SetLimit(clients)
	for i := range each {
		for _, namespace := range namespaces {
			creating.Go(func() error {
				return s.ApplyOne(b.Context(), fixture.Object(fixture.Proof, namespace, fmt.Sprint("d", i), "domain: "+provedDomain(namespace, i)))
			})
		}
	}
	fixture.Must(b, creating.Wait())
}

// BenchmarkProofs writes 10,000 proofs in 100 namespaces at once, and then has each looked up once a minute.
func BenchmarkProofs(b *testing.B) {
	s := start(b, true, proofsConfig(b, "1m")).Synced(b)
	var namespaces []string
	for i := range 100 {
		namespaces = append(namespaces, fmt.Sprint("customer", i))
	}
	s.AddTenants(b, namespaces...)
	began := time.Now()
	prove(b, s, namespaces, stored/len(namespaces))
	fixture.Within(b, 10*time.Minute, func() error {
		if time.Sleep(time.Second); metric(b, s, `ingressdomain_proofs{reason="Proved"}`) < stored {
			return fmt.Errorf("got %s", cluster.Grep(s.Metrics(b), "ingressdomain_proofs{"))
		}
		return nil
	})
	b.ReportMetric(time.Since(began).Seconds(), "s-to-proved")
	awaitRest(b, s, 10*time.Minute)
	const lookups = `ingressdomain_proof_lookups_total{result="success"}`
	before := metric(b, s, lookups)
	b.ReportMetric(writesIn(b, s, time.Minute), "writes/min")
	b.ReportMetric(metric(b, s, lookups)-before, "lookups/min")
	b.ReportMetric(0, "ns/op")
}
