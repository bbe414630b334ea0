version: "2"
run:
  build-tags: [e2e, outages, soak]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        # Importers of the plugin, and the command-line tool, must not pay for these.
        no-servers:
          files: ["$all", "!**/cmd/custom-apiserver/**", "!**/internal/controlplane/**", "!**/test/**"]
          deny:
            - {pkg: k8s.io/kubernetes, desc: only the API server and tests may link Kubernetes or etcd}
            - {pkg: go.etcd.io/etcd/server, desc: only the API server and tests may link Kubernetes or etcd}
            - {pkg: github.com/ingressdomain/admission/internal/controlplane, desc: only the API server and tests may link Kubernetes or etcd}
        # The layout is in docs/architecture.md. Nothing can import cmd, and the compiler stops a cycle within a layer.
        generic:
          files: ["**/plugin/*.go", "**/initializer/*.go", "**/webhook/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/ingressdomain/admission/api
            - github.com/ingressdomain/admission/internal/live/feed
            - github.com/ingressdomain/admission/plugin$
          deny:
            - {pkg: github.com/ingressdomain/admission, desc: these packages know no hostname}
        live:
          files: ["**/internal/live/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/ingressdomain/admission/api
            - github.com/ingressdomain/admission/internal/core
            - github.com/ingressdomain/admission/internal/live
          deny:
            - {pkg: github.com/ingressdomain/admission, desc: imports run down the layout}
        core:
          files: ["**/internal/core/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/ingressdomain/admission/api
            - github.com/ingressdomain/admission/internal/core
          deny:
            - {pkg: github.com/ingressdomain/admission, desc: imports run down the layout}
        api:
          files: ["**/api/**", "!$test"]
          deny:
            - {pkg: github.com/ingressdomain/admission, desc: imports run down the layout}
        pure:
          files: ["**/internal/core/**", "!$test"]
          deny:
            - {pkg: context, desc: core takes and returns plain values}
            - {pkg: k8s.io/client-go, desc: core takes and returns plain values}
            - {pkg: k8s.io/klog, desc: core takes and returns plain values}
            - {pkg: k8s.io/utils/clock, desc: core takes and returns plain values}
            - {pkg: log, desc: core takes and returns plain values}
        no-kinds:
          files: ["**/plugin/ingressdomain/*.go", "**/internal/core/{hosts,policy,inventory,verdict}/*.go", "**/internal/live/{claims,controller}/*.go", "!$test"]
          deny:
            - {pkg: k8s.io/api/networking, desc: only package kinds knows a kind's fields}
            - {pkg: sigs.k8s.io/gateway-api, desc: only package kinds knows a kind's fields}
        no-fixtures:
          files: ["$all", "!$test", "!**/test/**"]
          deny:
            - {pkg: github.com/ingressdomain/admission/internal/fixture, desc: it is for tests}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|Tick)', msg: core has no clock}
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    rules:
      - {linters: [forbidigo], path-except: ^internal/core/}
      - {linters: [forbidigo], path: _test\.go$}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
