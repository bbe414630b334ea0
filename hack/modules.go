//go:build modules

// Package hack keeps two requirements in go.mod. k8s.io/kubernetes names them at
// v0.0.0, nothing here links them, and without them "go list -m all" fails.
package hack

import (
	_ "k8s.io/cri-streaming/pkg/streaming"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
)
