#!/usr/bin/env bash
# Tries, outside the checkout, the three ways in which others get this project: the
# archive from "make dist", "go install" of the last commit, and an import of it.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
module=github.com/ingressdomain/admission
commit=$(git -C "$root" rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

tour() {
  "$1/custom-apiserver" --version
  "$1/ingressdomain" --version
  "$1/custom-apiserver" sandbox --once | tee tour.txt | grep -E '^ +(admitted|refused)' | cut -c1-100
  [[ $(grep -c '^ *admitted' tour.txt) == 3 && $(grep -c '^ *refused' tour.txt) == 5 ]]
}

echo "== the archive"
(cd "$root/dist" && sha256sum --check SHA256SUMS)
mkdir archive
tar -C archive -xzf "$root"/dist/*-linux-"$(go env GOARCH)".tar.gz
tour archive

echo "== go install"
git clone --quiet --bare "$root" origin.git
export GOPRIVATE=$module GIT_ALLOW_PROTOCOL=file
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$work/origin.git.insteadOf GIT_CONFIG_VALUE_0=https://$module
GOBIN=$work/installed go install "$module/cmd/...@$commit"
tour installed

echo "== an importing module"
mkdir importer && cd importer
cat >main.go <<GO
package main

import (
	"fmt"

	"k8s.io/apiserver/pkg/admission"

	"$module/plugin/ingressdomain"
)

func main() {
	plugins := admission.NewPlugins()
	ingressdomain.Register(plugins)
	fmt.Println(plugins.Registered())
}
GO
go mod init example.com/importer
go get "$module/plugin/ingressdomain@$commit"
go mod tidy
[[ $(go run .) == "[IngressDomain]" ]]
if go list -deps . | grep -E '^(k8s.io/kubernetes|go.etcd.io/etcd/server)/'; then
  echo "The importer compiles the packages above." >&2 && exit 1
fi
echo "All three work."
