{{- $table := .Files.Get "files/kinds.yaml" | fromYaml }}
{{- $by := dict "Always" list "Deny" list "Warn" list }}
{{- range (include "ingressdomain.kinds" . | fromJson).kinds }}
  {{- $_ := set $by .enforcement (append (get $by .enforcement) .) }}
{{- end }}
{{- $certain := $table.unchanged }}{{ $exempt := "false" }}
{{- if eq (.Values.configuration.enforcement | default "Deny") "Warn" }}
  {{- $certain = "true" }}{{ $exempt = "true" }}
{{- else if .Values.configuration.exemptNamespaces }}
  {{- $exempt = print "request.namespace in " (include "ingressdomain.celList" .Values.configuration.exemptNamespaces) }}
  {{- $certain = print $exempt " || " $certain }}
{{- end -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "ingressdomain.hooksMetadata" . }}
webhooks:
{{ include "ingressdomain.hook" (dict "root" . "path" "mutate-ingresses" "failurePolicy" "Fail" "timeout" 10
  "rules" (slice (include "ingressdomain.writes" (dict "root" . "kinds" (slice $by.Always 0 1)) | fromJson).rules 0 1)
  "conditions" (list (dict "name" "gains-hostless-rule" "expression" $table.gainsHostlessRule) (dict "name" "not-exempt" "expression" (printf "!(%s)" $exempt)))) -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "ingressdomain.hooksMetadata" . }}
webhooks:
{{ range $by.Always }}
  {{- include "ingressdomain.pair" (dict "root" $ "subject" .resource "kinds" (list .) "certain" $certain) }}
{{- end }}
{{- with $by.Deny }}
  {{- /* A certificate that another controller issues must not need the webhook. */}}
  {{- if ne $.Values.certificate.source "self" }}
    {{- $certain = printf "request.?namespace.orValue(%q) == %q || %s" $.Release.Namespace $.Release.Namespace $certain }}
  {{- end }}
  {{- include "ingressdomain.pair" (dict "root" $ "subject" "other-kinds" "kinds" . "certain" $certain) }}
{{- end }}
{{- with $by.Warn }}
  {{- include "ingressdomain.hook" (merge (dict "root" $ "path" "warn-other-kinds" "failurePolicy" "Ignore" "timeout" 1) (include "ingressdomain.writes" (dict "root" $ "kinds" .) | fromJson)) }}
{{- end }}
{{- include "ingressdomain.hook" (dict "root" . "path" "validate-domainpolicies" "failurePolicy" "Ignore" "timeout" 5
  "conditions" (list (dict "name" "not-its-own" "expression" $table.notOwnCreate))
  "rules" (list
    (dict "apiGroups" (list "ingressdomain.dev") "apiVersions" (list "v1alpha1") "resources" (list "domainpolicies") "operations" (list "CREATE" "UPDATE" "DELETE"))
    (dict "apiGroups" (list "ingressdomain.dev") "apiVersions" (list "v1alpha1") "resources" (list "hostclaims") "operations" (list "CREATE")))) }}
