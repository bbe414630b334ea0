package controller

import (
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/fixture"
)

func TestLookUp(t *testing.T) {
	const ours = `TXT "owner=prod.test/a"`
	var flips atomic.Int32
	// These are by the name, without the first label if that begins with "_". A "*" is for any such label.
	zone := map[string][]string{
		"plain.test.":    {`TXT "v=spf1"`, ours},
		"split.test.":    {`TXT "owner=prod." "test/a"`},
		"other.test.":    {`TXT "owner=elsewhere.test/\027[1m"`, `TXT "internal secret"`},
		"alias.test.":    {"CNAME Step.test."},
		"step.test.":     {"CNAME plain.test."},
		"loop.test.":     {"CNAME loop.test."},
		"dangling.test.": {"CNAME nowhere.test."},
		"*wild.test.":    {ours},
		"beside.test.":   {ours}, "*beside.test.": {`TXT "v=spf1"`},
		"*twofaced.test.": {"CNAME flip.test."},
	}
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	fixture.Must(t, err)
	server := &dns.Server{PacketConn: conn, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, question *dns.Msg) {
		reply, name := new(dns.Msg).SetReply(question), question.Question[0].Name
		label, rest, _ := strings.Cut(name, ".")
		records := zone[name]
		if label == "_ingressdomain-challenge" {
			records = zone[rest]
		}
		if records == nil && label[0] == '_' {
			records = zone["*"+rest]
		}
		if name == "flip.test." && flips.Add(1) == 1 {
			records = []string{ours}
		}
		for _, text := range records {
			record, _ := dns.NewRR(name + " " + text)
			reply.Answer = append(reply.Answer, record)
		}
		if reply.Authoritative = rest != "referral.test."; rest == "broken.test." {
			reply.Rcode = dns.RcodeServerFailure
		}
		_ = w.WriteMsg(reply)
	})}
	go func() { _ = server.ActivateAndServe() }()
	t.Cleanup(func() { _ = conn.Close() })

	for domain, want := range map[string]string{
		"plain": "[a]", "split": "[a]", "alias": "[a]", "beside": "[a]",
		"none": reasonNoRecord, "dangling": reasonNoRecord, "other": reasonOtherOwner, "wild": reasonWildcard, "twofaced": reasonWildcard,
		"loop": reasonLookupFailed, "broken": reasonLookupFailed, "referral": reasonLookupFailed,
	} {
		found := lookUp(t.Context(), &config.Proofs{Cluster: "prod.test", Resolver: conn.LocalAddr().String()}, domain+".test")
		got, message := found.describe(&v1alpha1.ProofRecord{}, false)
		if len(found.named) > 0 {
			got = fmt.Sprint(found.named)
		}
		if got != want || strings.ContainsAny(message, "\x1b") || strings.Contains(message, "secret") || strings.Contains(message, "127.0.0.1") {
			t.Errorf("%s: got %s: %q", domain, got, message)
		}
	}
}
