package config

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// The ConfigMap in which the plugin publishes its configuration for the command-line tool.
// A configuration can name another namespace.
const (
	PublishedNamespace = metav1.NamespaceSystem
	PublishedName      = "ingressdomain"
)

const (
	publishedKey = "config.yaml"
	// additionsKey is only read. A stored ConfigMap that has it keeps four fields there.
	additionsKey = "additions.yaml"
)

// Published returns the data of the published ConfigMap.
func (c *Configuration) Published() (map[string]string, error) {
	text, err := yaml.Marshal(c)
	return map[string]string{publishedKey: string(text)}, err
}

// LoadPublished is Load for the data of the published ConfigMap.
func LoadPublished(data map[string]string) (*Configuration, error) {
	c := &Configuration{}
	if err := decode(strings.NewReader(data[publishedKey]), c); err != nil {
		return nil, fmt.Errorf("%s: %w", publishedKey, err)
	}
	additions := struct {
		OtherKinds           *KindEnforcement `json:"otherKinds"`
		Kinds                *[]Kind          `json:"kinds"`
		HomeNamespace        *string          `json:"homeNamespace"`
		DeletedNamespaceHold **Duration       `json:"deletedNamespaceHold"`
	}{&c.OtherKinds, &c.Kinds, &c.HomeNamespace, &c.Claims.DeletedNamespaceHold}
	if err := yaml.Unmarshal([]byte(data[additionsKey]), &additions); err != nil {
		return nil, fmt.Errorf("%s: %w", additionsKey, err)
	}
	c.OtherKinds = cmp.Or(c.OtherKinds, KindWarn) // Only a version with that default left it out.
	return c.complete()
}
