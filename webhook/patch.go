package webhook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/wI2L/jsondiff"
	"k8s.io/apimachinery/pkg/runtime"
)

// patchFor returns the JSON patch that makes in sent the change from before to after,
// or nil if there is none. before is sent as our Go types see it.
//
// A diff of sent and after would remove the fields that those types lack. A diff of
// before and after may lead through empty structs that sent lacks. So the second is
// applied to sent, which creates them, and the result is compared with sent.
func patchFor(sent []byte, before, after runtime.Object) ([]byte, error) {
	from, fromErr := json.Marshal(before)
	to, toErr := json.Marshal(after)
	if err := errors.Join(fromErr, toErr); err != nil || bytes.Equal(from, to) {
		return nil, err
	}
	change, err := diff(from, to)
	if err != nil {
		return nil, err
	}
	changed, err := applyLeniently(change, sent)
	if err != nil {
		return nil, fmt.Errorf("applying the plugins' change: %w", err)
	}
	patch, err := diff(sent, changed)
	if err != nil || len(patch) == 0 {
		return nil, err
	}
	return json.Marshal(patch)
}

// diff aligns lists, so that an insertion leaves the later items untouched.
func diff(from, to []byte) (jsondiff.Patch, error) {
	return jsondiff.CompareJSON(from, to, jsondiff.LCS(), jsondiff.UnmarshalFunc(func(data []byte, into any) error {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber() // A float64 cannot hold every int64.
		return decoder.Decode(into)
	}))
}

// applyLeniently treats a replacement as a removal and an addition, neither of which
// needs its path to exist.
func applyLeniently(change jsondiff.Patch, document []byte) ([]byte, error) {
	var steps jsondiff.Patch
	for _, step := range change {
		if step.Type == jsondiff.OperationReplace {
			steps = append(steps, jsondiff.Operation{Type: jsondiff.OperationRemove, Path: step.Path})
			step.Type = jsondiff.OperationAdd
		}
		steps = append(steps, step)
	}
	encoded, err := json.Marshal(steps)
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.DecodePatch(encoded)
	if err != nil {
		return nil, err
	}
	return patch.ApplyWithOptions(document, &jsonpatch.ApplyOptions{EnsurePathExistsOnAdd: true, AllowMissingPathOnRemove: true})
}
