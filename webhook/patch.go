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

// maxAligned bounds the lists that diff aligns, since that takes quadratic memory.
const maxAligned = 256

// diff aligns lists, so that an insertion leaves the later items untouched. If there
// is a long one, it compares all lists by position.
func diff(from, to []byte) (jsondiff.Patch, error) {
	source, sourceErr := decodeTree(from)
	target, targetErr := decodeTree(to)
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return nil, err
	}
	if max(longestList(source), longestList(target)) > maxAligned {
		return jsondiff.CompareWithoutMarshal(source, target)
	}
	return jsondiff.CompareWithoutMarshal(source, target, jsondiff.LCS())
}

func decodeTree(data []byte) (tree any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // A float64 cannot hold every int64.
	err = decoder.Decode(&tree)
	return tree, err
}

func longestList(tree any) (longest int) {
	switch tree := tree.(type) {
	case []any:
		longest = len(tree)
		for _, item := range tree {
			longest = max(longest, longestList(item))
		}
	case map[string]any:
		for _, value := range tree {
			longest = max(longest, longestList(value))
		}
	}
	return longest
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
