{{- define "ingressdomain.selector" -}}
app.kubernetes.io/name: ingressdomain
{{- end }}

{{- define "ingressdomain.subject" -}}
subjects:
  - {kind: ServiceAccount, name: ingressdomain, namespace: {{ quote .Release.Namespace }}}
{{- end }}

{{- /* It fails for a list of a name, a duration or nothing, and the fewest seconds allowed. */}}
{{- define "ingressdomain.atLeast" -}}
{{- $start := toDate "2006" "2000" }}
{{- if and (index . 1) (lt (sub (mustDateModify (index . 1) $start | unixEpoch) (unixEpoch $start) | int) (index . 2)) }}
  {{- fail (printf "%s must be at least %ds" (index . 0) (index . 2)) }}
{{- end }}
{{- end }}

{{- define "ingressdomain.configuration" -}}
{{- range $name := list "hold" "deletedNamespaceHold" }}
  {{- include "ingressdomain.atLeast" (list (print "configuration.claims." $name) (get ($.Values.configuration.claims | default dict) $name) 60) }}
{{- end }}
{{- $own := dict "apiVersion" "config.ingressdomain.dev/v1alpha1" "kind" "IngressDomainConfiguration" "homeNamespace" .Release.Namespace }}
{{- toYaml (merge $own (deepCopy .Values.configuration)) }}
{{- end }}

{{- define "ingressdomain.secret" -}}
{{- if eq .Values.certificate.source "secret" }}
{{- required "certificate.source: secret needs certificate.secretName" .Values.certificate.secretName }}
{{- else if eq .Values.certificate.source "self" }}{{ include "ingressdomain.atLeast" (list "certificate.rotateEvery" .Values.certificate.rotateEvery 10) }}ingressdomain-self-tls
{{- else }}ingressdomain-tls
{{- end }}
{{- end }}

{{- /* The kinds that are not ignored, each with its enforcement, under the key "kinds". */}}
{{- define "ingressdomain.kinds" -}}
{{- $config := .Values.configuration }}
{{- $table := .Files.Get "files/kinds.yaml" | fromYaml }}
{{- $entries := dict }}
{{- range $config.kinds }}{{ $_ := set $entries .resource . }}{{ end }}
{{- $all := list }}
{{- $builtIn := dict }}
{{- range $table.kinds }}
  {{- $_ := set $builtIn .id true }}
  {{- if not (get $entries .id | default dict).kind }}{{ $all = append $all . }}{{ end }}
{{- end }}
{{- range $config.kinds }}
  {{- if .kind }}
    {{- $parts := splitn "." 2 .resource }}
    {{- $kind := dict "id" .resource "resource" $parts._0 "group" ($parts._1 | default "") "version" "*" }}
    {{- if not .hosts }}{{ $_ := set $kind "triggers" $table.describedTriggers }}{{ end }}
    {{- $all = append $all $kind }}
  {{- else if not (hasKey $builtIn .resource) }}
    {{- fail (printf "configuration.kinds: %q is not built in, so it needs a kind" .resource) }}
  {{- end }}
{{- end }}
{{- $judged := list }}
{{- range $all }}
  {{- $enforcement := ternary "Always" (coalesce (get $entries .id | default dict).enforcement $config.otherKinds "Deny") (.alwaysEnforced | default false) }}
  {{- if ne $enforcement "Ignore" }}{{ $judged = append $judged (set . "enforcement" $enforcement) }}{{ end }}
{{- end }}
{{- toJson (dict "kinds" $judged) }}
{{- end }}
