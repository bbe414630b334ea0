package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	admissionv1beta1 "k8s.io/api/admission/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/klog/v2"
)

// maxBody has room for an object and its old version at the API server's limit of
// 3 MiB each, even if that was protobuf and grows as JSON.
const maxBody = 16 << 20

func (r *Registry) serve(hook *Webhook, w http.ResponseWriter, req *http.Request) {
	ctx, cancel := context.WithTimeout(req.Context(), budget(hook, req))
	defer cancel()
	deadline, _ := ctx.Deadline()
	_ = http.NewResponseController(w).SetReadDeadline(deadline) // Test recorders have none.

	review, code, err := readReview(w, req)
	if err != nil {
		http.Error(w, err.Error(), code)
		return
	}
	call, err := newCall(hook, r.scheme, review.Request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	// Both versions have the same fields, so the answer only echoes the one asked.
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	if err := json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: call.answer(ctx)}); err != nil {
		klog.FromContext(ctx).Error(err, "Could not send an admission response", "webhook", hook.Name)
	}
}

// budget leaves a tenth of the timeout for the answer to travel. The API server
// sends a shorter timeout when its own request has less time left.
func budget(hook *Webhook, req *http.Request) time.Duration {
	timeout := hook.Timeout
	if asked, err := time.ParseDuration(req.URL.Query().Get("timeout")); err == nil && asked > 0 {
		timeout = min(timeout, asked)
	}
	return timeout - timeout/10
}

func readReview(w http.ResponseWriter, req *http.Request) (*admissionv1.AdmissionReview, int, error) {
	if req.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return nil, http.StatusMethodNotAllowed, errors.New("the method must be POST")
	}
	if mediaType, _, _ := mime.ParseMediaType(req.Header.Get("Content-Type")); mediaType != runtime.ContentTypeJSON {
		return nil, http.StatusUnsupportedMediaType, errors.New("the content type must be application/json")
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, http.StatusRequestEntityTooLarge, fmt.Errorf("the body is larger than %d MiB", maxBody>>20)
	} else if err != nil {
		return nil, http.StatusBadRequest, fmt.Errorf("reading the body: %w", err)
	}

	review := &admissionv1.AdmissionReview{}
	switch err := utiljson.Unmarshal(body, review); {
	case err != nil:
		return nil, http.StatusBadRequest, fmt.Errorf("the body is not the JSON of an AdmissionReview: %w", err)
	case review.Kind != "AdmissionReview":
		return nil, http.StatusBadRequest, fmt.Errorf("the kind is %.64q, not AdmissionReview", review.Kind)
	case review.APIVersion != admissionv1.SchemeGroupVersion.String() && review.APIVersion != admissionv1beta1.SchemeGroupVersion.String():
		return nil, http.StatusBadRequest, fmt.Errorf("the apiVersion is %.64q, not admission.k8s.io/v1 or v1beta1", review.APIVersion)
	case review.Request == nil:
		return nil, http.StatusBadRequest, errors.New("the AdmissionReview has no request")
	case review.Request.UID == "":
		return nil, http.StatusBadRequest, errors.New("the request has no uid")
	}
	return review, http.StatusOK, nil
}
