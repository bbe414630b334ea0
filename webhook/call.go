package webhook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"runtime/debug"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/apis/audit"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/klog/v2"

	generic "github.com/ingressdomain/admission/plugin"
)

// call is one review on its way through a chain. It is also the plugins' attributes
// and warning recorder, to collect what they add.
type call struct {
	admission.Attributes
	hook    *Webhook
	request *admissionv1.AdmissionRequest
	objects admission.ObjectInterfaces

	mu          sync.Mutex
	warnings    []string
	annotations map[string]string
}

func newCall(hook *Webhook, scheme *runtime.Scheme, request *admissionv1.AdmissionRequest) (*call, error) {
	attributes, err := attributesOf(request, scheme)
	if err != nil {
		return nil, err
	}
	// Plugins admit what they do not know, which would hide a wrong configuration.
	if !slices.ContainsFunc(hook.Rules, func(rule registrationv1.RuleWithOperations) bool {
		return (&rules.Matcher{Rule: rule, Attr: attributes}).Matches()
	}) {
		return nil, fmt.Errorf("no rule of this webhook matches %s of the resource %.200q", request.Operation, request.Resource.String())
	}
	return &call{Attributes: attributes, hook: hook, request: request, objects: admission.NewObjectInterfacesFromScheme(scheme), annotations: map[string]string{}}, nil
}

type result struct {
	patch []byte
	err   error
}

// answer returns by the end of ctx, whatever the plugins do.
func (c *call) answer(ctx context.Context) *admissionv1.AdmissionResponse {
	done := make(chan result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				klog.FromContext(ctx).Error(nil, "An admission plugin panicked", "webhook", c.hook.Name, "panic", cause, "stack", string(debug.Stack()))
				done <- result{err: errors.New("an admission plugin panicked")}
			}
		}()
		patch, err := c.run(warning.WithWarningRecorder(ctx, c))
		done <- result{patch, err}
	}()
	var outcome result
	select {
	case outcome = <-done:
	case <-ctx.Done():
		// This does what the API server would a moment later, but with a reason.
		late := fmt.Errorf("the plugins of %s did not answer in time", c.hook.Name)
		if c.hook.FailurePolicy == registrationv1.Ignore {
			c.AddWarning("", late.Error())
		} else {
			outcome.err = generic.Unavailable(late)
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	response := &admissionv1.AdmissionResponse{
		UID:              c.request.UID,
		Allowed:          outcome.err == nil,
		Warnings:         slices.Clone(c.warnings),
		AuditAnnotations: maps.Clone(c.annotations),
	}
	if outcome.err != nil {
		status, isStatus := errors.AsType[*apierrors.StatusError](outcome.err)
		if !isStatus {
			status = apierrors.NewInternalError(outcome.err)
		}
		response.Result = &status.ErrStatus
	} else if outcome.patch != nil {
		response.Patch, response.PatchType = outcome.patch, new(admissionv1.PatchTypeJSONPatch)
	}
	return response
}

func (c *call) run(ctx context.Context) (patch []byte, err error) {
	for _, plugin := range c.hook.Validating {
		if plugin.Handles(c.GetOperation()) {
			if err := plugin.Validate(ctx, c, c.objects); err != nil {
				return nil, err
			}
		}
	}

	var before runtime.Object
	if len(c.hook.Mutating) > 0 && c.GetObject() != nil {
		before = c.GetObject().DeepCopyObject()
	}
	for _, plugin := range c.hook.Mutating {
		if plugin.Handles(c.GetOperation()) {
			if err := plugin.Admit(ctx, c, c.objects); err != nil {
				return nil, err
			}
		}
	}
	if before == nil {
		return nil, nil
	}
	return patchFor(c.request.Object.Raw, before, c.GetObject())
}

func (c *call) AddWarning(_, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.warnings = append(c.warnings, text)
}

func (c *call) AddAnnotation(key, value string) error {
	return c.AddAnnotationWithLevel(key, value, audit.LevelMetadata)
}

// AddAnnotationWithLevel drops the prefix of the key, since the API server puts the
// name of the webhook in its place. It also drops annotations above the Metadata
// level, to which the API server would lower them.
func (c *call) AddAnnotationWithLevel(key, value string, level audit.Level) error {
	if err := c.Attributes.AddAnnotationWithLevel(key, value, level); err != nil || level != audit.LevelMetadata {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.annotations[path.Base(key)] = value
	return nil
}
