// Package admitomatic converts the configuration of the admitomatic webhook.
package admitomatic

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/policyfile"
)

// schema has only the fields that can be converted, so the parser names any other.
const schema = `
name: "admitomatic.proto"
syntax: "proto3"
message_type {
  name: "Config"
  field { name: "allow_domain" number: 1 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: ".AllowDomain" }
}
message_type {
  name: "AllowDomain"
  field { name: "namespace" number: 1 type: TYPE_STRING }
  field { name: "dns" number: 2 type: TYPE_STRING }
}`

type entry struct {
	number         int
	namespace, dns string
}

// Convert returns one policy for each namespace, and a note on each overlap.
func Convert(text []byte) (policies []v1alpha1.DomainPolicy, overlaps []string, err error) {
	entries, err := parse(text)
	if err != nil {
		return nil, nil, err
	}
	patterns := map[string][]string{}
	for _, e := range entries {
		patterns[e.namespace] = append(patterns[e.namespace], e.dns)
	}
	for _, namespace := range slices.Sorted(maps.Keys(patterns)) {
		spec := v1alpha1.DomainPolicySpec{Hosts: patterns[namespace], Namespaces: []string{namespace}}
		policies = append(policies, policyfile.New("admitomatic", namespace, spec, "")...)
	}
	return policies, findOverlaps(entries), nil
}

func parse(text []byte) ([]entry, error) {
	var descriptor descriptorpb.FileDescriptorProto
	if err := prototext.Unmarshal([]byte(schema), &descriptor); err != nil {
		return nil, err
	}
	file, err := protodesc.NewFile(&descriptor, nil)
	if err != nil {
		return nil, err
	}
	config := dynamicpb.NewMessage(file.Messages().ByName("Config"))
	if err := prototext.Unmarshal(text, config); err != nil {
		return nil, errors.New(strings.TrimSpace(strings.TrimPrefix(err.Error(), "proto:")))
	}
	field := func(m protoreflect.Message, name protoreflect.Name) protoreflect.Value {
		return m.Get(m.Descriptor().Fields().ByName(name))
	}

	list := field(config, "allow_domain").List()
	if list.Len() == 0 {
		return nil, errors.New("there is no allow_domain entry")
	}
	var entries []entry
	var errs []error
	for i := range list.Len() {
		message := list.Get(i).Message()
		dns := field(message, "dns").String()
		e := entry{i + 1, cmp.Or(field(message, "namespace").String(), metav1.NamespaceDefault), strings.ToLower(strings.TrimSuffix(dns, "."))}
		switch {
		case dns == "":
			errs = append(errs, fmt.Errorf("entry %d has no dns", e.number))
		case !manifest.IsHost(e.dns):
			errs = append(errs, fmt.Errorf(`entry %d: dns %+.255q is not a hostname, or "*." and one`, e.number, dns))
		case len(validation.IsDNS1123Label(e.namespace)) > 0:
			errs = append(errs, fmt.Errorf("entry %d: %+.255q is not a namespace name", e.number, e.namespace))
		}
		entries = append(entries, e)
	}
	return entries, errors.Join(errs...)
}

func findOverlaps(entries []entry) []string {
	byDNS := map[string][]entry{}
	for _, e := range entries {
		byDNS[e.dns] = append(byDNS[e.dns], e)
	}
	var notes []string
	for _, e := range entries {
		if first := byDNS[e.dns][0]; first.namespace != e.namespace {
			notes = append(notes, fmt.Sprintf("entries %d and %d both list %s, so %s and %s share it", first.number, e.number, e.dns, first.namespace, e.namespace))
		}
		for _, parent, ok := strings.Cut(strings.TrimPrefix(e.dns, "*."), "."); ok; _, parent, ok = strings.Cut(parent, ".") {
			for _, over := range byDNS["*."+parent] {
				if !slices.ContainsFunc(byDNS[e.dns], func(same entry) bool { return same.namespace == over.namespace }) {
					notes = append(notes, fmt.Sprintf("entry %d (%s for %s) lies within entry %d (%s for %s); the more specific one wins, so %s cannot use it",
						e.number, e.dns, e.namespace, over.number, over.dns, over.namespace, over.namespace))
				}
			}
		}
	}
	return notes
}
