#!/usr/bin/env bash
# Writes the deepcopy functions and the CRDs from api/. With --verify, it writes
# nothing and fails if they, or go.mod, are out of date.
set -euo pipefail
cd "$(dirname "$0")/.."

generate() {
  hack/tools.sh controller-gen object crd paths=./api/... "output:object:dir=$1" "output:crd:dir=$2"
}

if [[ ${1:-} != --verify ]]; then
  generate api/v1alpha1 internal/install/crds
  exit
fi

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
generate "$fresh" "$fresh/crds"
diff -u api/v1alpha1/zz_generated.deepcopy.go "$fresh" && diff -ru internal/install/crds "$fresh/crds" ||
  { echo 'Generated files are out of date. Run "make generate".' >&2 && exit 1; }
go mod tidy -diff
