{{- /* These say in templates what cmd/ingressdomain/internal/deploy/hooks.go says in Go. A test holds them equal. */}}

{{- define "ingressdomain.celList" -}}
["{{ join "\", \"" . }}"]
{{- end }}

{{- /* One webhook. It takes root, path, failurePolicy, timeout, rules and conditions. */}}
{{- define "ingressdomain.hook" -}}
{{- $client := dict "service" (dict "namespace" .root.Release.Namespace "name" "ingressdomain" "path" (print "/" .path)) }}
{{- with .root.Values.certificate }}
  {{- if eq .source "secret" }}
    {{- if contains "PRIVATE KEY" .caBundle }}{{ fail "certificate.caBundle holds a private key" }}{{ end }}
    {{- $_ := set $client "caBundle" (required "certificate.source: secret needs certificate.caBundle" .caBundle | b64enc) }}
  {{- end }}
{{- end }}
{{- $hook := dict "name" (print .path ".ingressdomain.dev") "clientConfig" $client "rules" .rules "failurePolicy" .failurePolicy "timeoutSeconds" .timeout "sideEffects" "NoneOnDryRun" "admissionReviewVersions" (list "v1" "v1beta1") }}
{{- with .conditions }}{{ $_ := set $hook "matchConditions" . }}{{ end }}
{{- toYaml (list $hook) }}
{{ end }}

{{- /* The rules and conditions for the writes of some kinds. It takes root and kinds. */}}
{{- define "ingressdomain.writes" -}}
{{- $annotations := .root.Values.configuration.annotations | default dict }}
{{- $extra := concat ($annotations.hosts | default list) ($annotations.rawConfig | default list) | uniq }}
{{- $rules := list }}{{ $tests := list }}{{ $resources := dict }}
{{- range .kinds }}
  {{- $rule := dict "apiGroups" (list .group) "apiVersions" (list .version) }}
  {{- $rules = append $rules (merge (dict "operations" (list "CREATE" "UPDATE") "resources" (list .resource)) $rule) }}
  {{- if not .hasCRD }}{{ $rules = append $rules (merge (dict "operations" (list "UPDATE") "resources" (list (print .resource "/status"))) $rule) }}{{ end }}
  {{- if .triggers }}
    {{- $test := printf "object.metadata.?annotations.orValue({}).exists(key, key in %s || %s.exists(stem, key.startsWith(stem)))" (include "ingressdomain.celList" (concat $extra .triggers.keys | sortAlpha)) (include "ingressdomain.celList" .triggers.stems) }}
    {{- $tests = append $tests $test | uniq }}
    {{- $_ := set $resources $test (append (get $resources $test | default list) (print .group "/" .resource)) }}
  {{- end }}
{{- end }}
{{- $conditions := list }}
{{- range $i, $test := $tests }}
  {{- $expression := printf `!(request.resource.?group.orValue("") + "/" + request.resource.resource in %s) || %s` (include "ingressdomain.celList" (get $resources $test)) $test }}
  {{- $conditions = append $conditions (dict "name" (printf "has-host-annotation-%d" (add1 $i)) "expression" $expression) }}
{{- end }}
{{- toJson (dict "rules" $rules "conditions" $conditions) }}
{{- end }}

{{- /* The hook that fails closed and the one that fails open. It takes root, subject, kinds and certain. */}}
{{- define "ingressdomain.pair" -}}
{{- $writes := include "ingressdomain.writes" . | fromJson }}
{{- include "ingressdomain.hook" (dict "root" .root "path" (print "validate-" .subject) "failurePolicy" "Fail" "timeout" 25 "rules" $writes.rules
  "conditions" (append $writes.conditions (dict "name" "could-be-refused" "expression" (printf "!(%s)" .certain)))) }}
{{- include "ingressdomain.hook" (dict "root" .root "path" (print "advise-" .subject) "failurePolicy" "Ignore" "timeout" 5 "rules" $writes.rules
  "conditions" (append $writes.conditions (dict "name" "cannot-be-refused" "expression" .certain))) }}
{{- end }}

{{- define "ingressdomain.hooksMetadata" -}}
metadata:
  name: ingressdomain
  labels:
    # Or else AKS rewrites the selectors.
    admissions.enforcer/disabled: "true"
  annotations:
    admissions.enforcer/disabled: "true"
    # The command-line tool finds the configuration by this.
    ingressdomain.dev/home: {{ quote .Release.Namespace }}
    {{- if eq .Values.certificate.source "certManager" }}
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/ingressdomain
    {{- end }}
{{- end }}
