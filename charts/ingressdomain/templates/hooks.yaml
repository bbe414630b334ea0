{{- /* A chart that wrote the hooks itself had no such policy. */}}
{{- $byChart := not (lookup "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicy" "" "ingressdomain-namespace") }}
{{- range $kind := list "MutatingWebhookConfiguration" "ValidatingWebhookConfiguration" }}
---
# The webhook writes the hooks, once the API server reaches it.
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: ingressdomain
  labels:
    # Or else AKS rewrites the selectors.
    admissions.enforcer/disabled: "true"
  annotations:
    admissions.enforcer/disabled: "true"
    # The command-line tool finds the configuration by this.
    ingressdomain.dev/home: {{ quote $.Release.Namespace }}
{{- /* Only Helm itself can look things up. Any other tool would take this for a second copy. */}}
{{- if lookup "v1" "Namespace" "" "default" }}
---
# Helm 3 would delete the hooks last, long after their Service. In replacing them with this, it deletes them first.
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: ingressdomain
  annotations: {helm.sh/hook: pre-delete, helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"}
{{- end }}
{{- $live := lookup "admissionregistration.k8s.io/v1" $kind "" "ingressdomain" }}
{{- if and $.Release.IsUpgrade $live.webhooks $byChart }}
---
# Helm is about to remove the hooks that an earlier chart wrote. This copy stands in until the webhook has its own.
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: ingressdomain-previous
  labels: {admissions.enforcer/disabled: "true"}
  annotations: {admissions.enforcer/disabled: "true", helm.sh/hook: pre-upgrade}
  ownerReferences: [{apiVersion: admissionregistration.k8s.io/v1, kind: {{ $kind }}, name: ingressdomain, uid: {{ quote $live.metadata.uid }}}]
webhooks: {{ toJson $live.webhooks }}
{{- end }}
{{- end }}
