#!/usr/bin/env bash
# Writes the deepcopy functions and the CRDs from api/, fills the chart's files, writes the
# manual's reference, and copies the CRDs of Gateway API for the sandbox. With --verify, it
# writes nothing and fails if they, or go.mod, are out of date.
set -euo pipefail
cd "$(dirname "$0")/.."

generate() {
  hack/tools.sh controller-gen object crd paths=./api/... "output:object:dir=$1" "output:crd:dir=$2"
}

chart=charts/ingressdomain
chart_files() {
  rm -rf "$1"/{files,crds} && mkdir -p "$1"/{files,crds}
  cp -r api/v1alpha1/{guard,roles} docs/{alerts.yaml,dashboard.json} "$1/files"
  KUBECONFIG=/dev/null KUBERNETES_SERVICE_HOST='' go run ./cmd/ingressdomain kinds -o json >"$1/files/kinds.json"
  # Argo CD takes these for objects like any other.
  for crd in api/v1alpha1/crds/*; do
    awk '{print} /^  annotations:$/ {print "    argocd.argoproj.io/sync-options: Prune=false,Delete=false"}' "$crd" >"$1/crds/${crd##*/}"
  done
}

bundle=cmd/custom-apiserver/internal/sandbox/gatewayapi.yaml.gz
gateway_crds() {
  local module=sigs.k8s.io/gateway-api
  go mod download "$module"
  for file in $(grep -l '^kind: CustomResourceDefinition' "$(go list -m -f '{{.Dir}}' "$module")"/config/crd/standard/*.yaml | LC_ALL=C sort); do
    echo --- && cat "$file"
  done
}

if [[ ${1:-} != --verify ]]; then
  generate api/v1alpha1 api/v1alpha1/crds
  chart_files "$chart"
  go run ./hack/reference >docs/reference.md
  gateway_crds | gzip -9n >"$bundle"
  exit
fi

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
generate "$fresh" "$fresh/crds"
chart_files "$fresh/chart"
diff -u api/v1alpha1/zz_generated.deepcopy.go "$fresh" && diff -ru api/v1alpha1/crds "$fresh/crds" &&
  diff -ru "$chart/files" "$fresh/chart/files" && diff -ru "$chart/crds" "$fresh/chart/crds" &&
  go run ./hack/reference | diff -u docs/reference.md - &&
  cmp <(gateway_crds) <(gzip -dc "$bundle") ||
  { echo 'Generated files are out of date. Run "make generate".' >&2 && exit 1; }
go mod tidy -diff
