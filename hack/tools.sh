#!/usr/bin/env bash
# Runs a pinned tool, and builds it into bin/ first if it is not there. The tools
# stay out of go.mod, so that importers of this module do not inherit their needs.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

tool=${1:?usage: hack/tools.sh TOOL [ARG...]}
shift
case $tool in
  controller-gen) package=sigs.k8s.io/controller-tools/cmd/controller-gen version=v0.23.0 ;;
  golangci-lint) package=github.com/golangci/golangci-lint/v2/cmd/golangci-lint version=v2.15.0 ;;
  *) echo "unknown tool: $tool" >&2 && exit 2 ;;
esac

dir=$root/bin/tools/$version
[[ -x $dir/$tool ]] || GOBIN=$dir go install "$package@$version"
exec "$dir/$tool" "$@"
