#!/usr/bin/env bash
# Moves go.mod to another Kubernetes release, such as v1.37.3.
#
# k8s.io/kubernetes requires its own libraries at v0.0.0 and finds them by replace
# directives, which do not reach importers. Requiring each at its published version
# does the same, and unlike a replace it keeps "go install" working.
set -euo pipefail
cd "$(dirname "$0")/.."

release=${1:-}
[[ $release =~ ^v1\.[0-9]+\.[0-9]+(-[a-z]+\.[0-9]+)?$ ]] || { echo "usage: $0 v1.MINOR.PATCH" >&2 && exit 2; }
upstream=$(cd / && go list -m -f '{{.GoMod}}' "k8s.io/kubernetes@$release")

edits=("-require=k8s.io/kubernetes@$release")
while read -r module version _; do
  case "$module $version" in
    "k8s.io/"*" v0.0.0") edits+=("-require=$module@v0.${release#v1.}") ;;
    "go.etcd.io/"*" v"*) edits+=("-require=$module@$version") ;;
  esac
done <"$upstream"
go mod edit "${edits[@]}"
go mod tidy

go list -m all >/dev/null || { echo "Add a package of each module named above to hack/modules.go, and run this again." >&2 && exit 1; }
echo "go.mod is at $release. Compare cmd/custom-apiserver with upstream's cmd/kube-apiserver, and run .ci/run."
