#!/usr/bin/env bash
# Writes what the test node needs into bin/node, since it can pull nothing: archives of the image in
# dist/, of the last release's image and of a pause image, both tools, and that release's chart.
set -euo pipefail
cd "$(dirname "$0")/.."
released=19c35e3
out=$PWD/bin/node
mkdir -p "$out"
tar -cf "$out/new.tar" -C dist/images/ingressdomain .
cp "dist/linux-$(go env GOARCH)/ingressdomain" "$out"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [[ ! -f $out/$released.tar ]]; then
  git clone --quiet --no-checkout . "$work/source" && git -C "$work/source" checkout --quiet "$released"
  COMMANDS=ingressdomain ARCHES=$(go env GOARCH) "$work/source/hack/image.sh"
  rm -rf "${out:?}/$released" && cp -r "$work/source/charts/ingressdomain" "$out/$released"
  cp "$work/source/dist/linux-$(go env GOARCH)/ingressdomain" "$out/ingressdomain-$released"
  tar -cf "$out/$released.tar" -C "$work/source/dist/images/ingressdomain" .
fi

tar -cf "$work/layer.tar" -C "$(dirname "$(command -v busybox)")" busybox
cat >"$work/config.json" <<JSON
{"architecture": "$(go env GOARCH)", "os": "linux", "config": {"Entrypoint": ["/busybox", "sh", "-c", "trap exit TERM; /busybox sleep 86400 & wait"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum "$work/layer.tar" | cut -d' ' -f1)"]}}
JSON
echo '[{"Config": "config.json", "RepoTags": ["example.test/pause:1"], "Layers": ["layer.tar"]}]' >"$work/manifest.json"
tar -cf "$out/pause.tar" -C "$work" manifest.json config.json layer.tar
