#!/usr/bin/env bash
# Prints the path of a pinned program from conda-forge, and installs it into bin/ first
# if it is not there.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

program=${1:?usage: hack/conda.sh PROGRAM [VERSION]}
case $program in
  traefik) package=traefik version=3.7.1 ;;
  helm) package=kubernetes-helm version=${2:-4.2.0} ;;
  kubectl) package=kubernetes-client version=1.34.3 ;;
  kube-apiserver) package=kubernetes-server version=${2:?give the version of Kubernetes} ;;
  kubelet) package=kubernetes-node version=${2:?give the version of Kubernetes} ;;
  actionlint) package=actionlint version=1.7.12 ;;
  *) echo "unknown program: $program" >&2 && exit 2 ;;
esac

dir=$root/bin/conda/$package-$version
if [[ ! -x $dir/bin/$program ]]; then
  command -v micromamba >/dev/null ||
    { echo "Installing $package $version from conda-forge needs micromamba, which is not on the PATH." >&2 && exit 1; }
  micromamba create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "$package==$version" >&2
fi
echo "$dir/bin/$program"
