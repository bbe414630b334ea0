{{- $kinds := (include "ingressdomain.kinds" . | fromJson).kinds }}
{{- $self := eq .Values.certificate.source "self" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ingressdomain
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ingressdomain
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  {{- range $kinds }}
  - apiGroups: [{{ quote .group }}]
    resources: [{{ quote .resource }}]
    verbs: [list, watch]
  {{- end }}
  - apiGroups: [ingressdomain.dev]
    resources: [domainpolicies, domaingrants, domainexemptions]
    verbs: [get, list, watch]
  # To adopt what already runs, and to end the adoption of a namespace that is gone.
  - apiGroups: [ingressdomain.dev]
    resources: [domainpolicies]
    verbs: [create, delete]
  - apiGroups: [ingressdomain.dev]
    resources: [domainadoptions]
    verbs: [get, create, update]
  - apiGroups: [ingressdomain.dev]
    resources: [domainpolicies/status, domaingrants/status]
    verbs: [update]
  - apiGroups: [ingressdomain.dev]
    resources: [domainreports]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [ingressdomain.dev]
    resources: [hostclaims]
    verbs: [get, list, watch, create, patch, delete]
  # To follow the kinds that come and go, and to tell the deletion of a policy from the
  # deletion of its CRD.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - domainpolicies.ingressdomain.dev
      - hostclaims.ingressdomain.dev
      - domainexemptions.ingressdomain.dev
      - domainreports.ingressdomain.dev
      - domainadoptions.ingressdomain.dev
      {{- range $kinds }}{{ if .hasCRD }}
      - {{ .id }}
      {{- end }}{{ end }}
    verbs: [get, list, watch]
  # To see that the tenants' roles are installed.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [ingressdomain-view, ingressdomain-admin]
    verbs: [get]
  # To decide whether a refusal may name a policy or a holder.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  {{- if $self }}
  # To keep the CA bundle. An admission policy lets it change nothing else.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [ingressdomain]
    verbs: [get, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ingressdomain
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ingressdomain}
{{ include "ingressdomain.subject" . }}
---
# To publish the configuration, and to elect the replicas that adopt and report.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ingressdomain
  namespace: {{ quote .Release.Namespace }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [ingressdomain]
    verbs: [get, create, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [ingressdomain, ingressdomain-adoption]
    verbs: [get, update]
  # The leases are not in the chart, because Argo CD would not apply them.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  {{- if $self }}
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ include "ingressdomain.secret" . }}]
    verbs: [get, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ingressdomain
  namespace: {{ quote .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ingressdomain}
{{ include "ingressdomain.subject" . }}
---
# Events about objects that have no namespace are kept in this one.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ingressdomain-events
  namespace: default
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ingressdomain-events
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ingressdomain-events}
{{ include "ingressdomain.subject" . }}
{{- range $path, $_ := .Files.Glob "files/roles/*.yaml" }}
---
{{ $.Files.Get $path | trim }}
{{- end }}
---
# A request waits while the webhook writes its claim, so that write must not queue
# behind the requests of other service accounts.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: ingressdomain
spec:
  priorityLevelConfiguration: {name: workload-high}
  matchingPrecedence: 950
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: ingressdomain, namespace: {{ quote .Release.Namespace }}}
      resourceRules:
        - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}
