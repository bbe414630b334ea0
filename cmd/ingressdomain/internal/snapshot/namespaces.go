package snapshot

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// loadNamespace adds a stored namespace.
func (s *Snapshot) loadNamespace(namespace *corev1.Namespace) {
	s.AddNamespace(namespace.Name, namespace.Labels)
	s.applied[namespace.Name], s.contacts[namespace.Name] = appliedLabels(namespace), contactOf(namespace)
}

// applyNamespace does what kubectl apply would: it removes the labels that the last apply set and this one lacks.
func (s *Snapshot) applyNamespace(namespace *corev1.Namespace) {
	stored, _ := s.Labels(namespace.Name)
	kept := maps.Clone(stored)
	for _, key := range s.applied[namespace.Name] {
		delete(kept, key)
	}
	s.AddNamespace(namespace.Name, labels.Merge(kept, namespace.Labels))
	s.applied[namespace.Name] = slices.Collect(maps.Keys(namespace.Labels))
	if contact := contactOf(namespace); contact != "" {
		s.contacts[namespace.Name] = contact
	}
}

// appliedLabels returns the keys that kubectl has applied, on its own side or on the server's. The server keeps one
// that another manager has too.
func appliedLabels(namespace *corev1.Namespace) []string {
	var last metav1.PartialObjectMetadata
	_ = json.Unmarshal([]byte(namespace.Annotations[corev1.LastAppliedConfigAnnotation]), &last) // With none, it is empty.
	own, others := map[string]struct{}{}, map[string]struct{}{}
	for _, entry := range namespace.ManagedFields {
		var fields struct {
			Metadata struct {
				Labels map[string]struct{} `json:"f:labels"`
			} `json:"f:metadata"`
		}
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		} else if entry.Manager == "kubectl" && entry.Operation == metav1.ManagedFieldsOperationApply {
			maps.Copy(own, fields.Metadata.Labels)
		} else {
			maps.Copy(others, fields.Metadata.Labels)
		}
	}
	keys := slices.Collect(maps.Keys(last.Labels))
	for field := range own {
		if _, shared := others[field]; !shared {
			keys = append(keys, strings.TrimPrefix(field, "f:"))
		}
	}
	return keys
}

// contactKeys are the usual names of annotations, under any prefix, that say whom to ask. The best come first.
var contactKeys = []string{"contact", "contacts", "contact-email", "owner-email", "team-email", "email", "slack-channel", "slack", "chat", "owner", "owners", "team", "requester"}

func contactOf(namespace *corev1.Namespace) string {
	const longest = 200 // A policy's contact can have no more.
	keys := slices.Sorted(maps.Keys(namespace.Annotations))
	for _, wanted := range contactKeys {
		for _, key := range keys {
			if text := strings.TrimSpace(namespace.Annotations[key]); strings.EqualFold(path.Base(key), wanted) && text != "" && utf8.RuneCountInString(text) <= longest {
				return text
			}
		}
	}
	return ""
}

// Contact returns whom the annotations of a namespace say to ask, or "".
func (s *Snapshot) Contact(namespace string) string { return s.contacts[namespace] }
