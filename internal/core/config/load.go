package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	goyaml "go.yaml.in/yaml/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Load reads one YAML or JSON document and returns it with its defaults filled in.
// A nil or empty reader gives the defaults. An error names the field at fault.
func Load(r io.Reader) (*Configuration, error) {
	c := &Configuration{}
	if r != nil {
		if err := decode(r, c); err != nil {
			return nil, fmt.Errorf("invalid %s: %w", kind, err)
		}
	}
	return c.complete()
}

func (c *Configuration) complete() (*Configuration, error) {
	c.setDefaults()
	if errs := append(c.validate(), c.describeKinds()...); len(errs) > 0 {
		return nil, fmt.Errorf("invalid %s: %w", kind, errs.ToAggregate())
	}
	return c, nil
}

// decode reads all of its input or fails. The decoder knows UTF-8 and UTF-16.
func decode(r io.Reader, into *Configuration) error {
	documents := goyaml.NewDecoder(r)
	documents.SetStrict(true)
	for seen := false; ; {
		var document any
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && seen:
			return fmt.Errorf("more follows what was read as the whole configuration, so check its indentation: %w", err)
		case err != nil:
			return err
		case document == nil:
			continue
		case seen:
			return errors.New("found a second document; policies belong under the policies field")
		}
		if err := decodeDocument(document, into); err != nil {
			return err
		}
		seen = true
	}
}

func decodeDocument(document any, into *Configuration) error {
	text, err := goyaml.Marshal(document)
	if err != nil {
		return err
	}
	data, err := yaml.YAMLToJSONStrict(text)
	if err != nil {
		return err
	}
	unknown, err := kjson.UnmarshalStrict(data, into)
	if err := cmp.Or(err, error(utilerrors.NewAggregate(unknown))); err != nil {
		return err
	}
	var written struct{ Policies []policy.WrittenSpec }
	err = json.Unmarshal(data, &written)
	for i := 0; err == nil && i < len(written.Policies); i++ {
		if errs := written.Policies[i].Validate(field.NewPath("policies").Index(i).Child("spec")); len(errs) > 0 {
			return errs.ToAggregate()
		}
	}
	return err
}

func (c *Configuration) setDefaults() {
	c.APIVersion = cmp.Or(c.APIVersion, apiVersion)
	c.Kind = cmp.Or(c.Kind, kind)
	c.UnlistedHosts = cmp.Or(c.UnlistedHosts, policy.UnlistedFirstCome)
	c.Enforcement = cmp.Or(c.Enforcement, v1alpha1.EnforcementDeny)
	c.OtherKinds = cmp.Or(c.OtherKinds, KindDeny)
	c.Claims.Hold = cmp.Or(c.Claims.Hold, &Duration{metav1.Duration{Duration: 7 * 24 * time.Hour}})
	c.Claims.DeletedNamespaceHold = cmp.Or(c.Claims.DeletedNamespaceHold, c.Claims.Hold)
	c.Claims.MaxPerNamespace = cmp.Or(c.Claims.MaxPerNamespace, ptr.To[int32](10000))
	c.Evictions.Grace = cmp.Or(c.Evictions.Grace, &Duration{metav1.Duration{Duration: 24 * time.Hour}})
	c.Evictions.KeepCopies = cmp.Or(c.Evictions.KeepCopies, &Duration{metav1.Duration{Duration: 30 * 24 * time.Hour}})
	if proofs := c.Proofs; proofs != nil {
		proofs.Recheck = cmp.Or(proofs.Recheck, &Duration{metav1.Duration{Duration: time.Hour}})
		proofs.Grace = cmp.Or(proofs.Grace, &Duration{metav1.Duration{Duration: 7 * 24 * time.Hour}})
	}
	for i := range c.Policies {
		c.Policies[i].Status = v1alpha1.Status{} // A copy from a cluster has one, which is no part of a configuration.
	}
	if verifier := c.Claims.Verifier; verifier != nil {
		verifier.Timeout = cmp.Or(verifier.Timeout, &Duration{metav1.Duration{Duration: 5 * time.Second}})
		if verifier.Service != nil {
			verifier.Service.Port = cmp.Or(verifier.Service.Port, 443)
		}
	}
}
