{{- $setup := list "ingressclasses.networking.k8s.io" "gatewayclasses.gateway.networking.k8s.io" "clusterissuers.cert-manager.io" }}
{{- $resources := concat (include "ingressdomain.resources" . | fromJsonArray) $setup }}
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
  {{- range $resources }}
  {{- $parts := splitn "." 2 . }}
  - apiGroups: [{{ $parts._1 | default "" | quote }}]
    resources: [{{ quote $parts._0 }}]
    verbs: [list, watch]
  {{- end }}
  - apiGroups: [ingressdomain.dev]
    resources: [domainpolicies, domaingrants, domainexemptions, domainevictions, domainproofs]
    verbs: [get, list, watch]
  # To record what was adopted and who has proved a domain, and to end either.
  - apiGroups: [ingressdomain.dev]
    resources: [domainpolicies]
    verbs: [create, update, delete]
  - apiGroups: [ingressdomain.dev]
    resources: [domainadoptions]
    verbs: [get, create, update]
  - apiGroups: [ingressdomain.dev]
    resources: [domainpolicies/status, domaingrants/status, domainevictions/status, domainproofs/status]
    verbs: [update]
  - apiGroups: [ingressdomain.dev]
    resources: [domainreports]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [ingressdomain.dev]
    resources: [hostclaims]
    verbs: [get, list, watch, create, patch, delete]
  # To tell owners and intruders, in their own namespaces.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # To follow the kinds that come and go.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: {{ toJson $resources }}
    verbs: [get, list, watch]
  # To upgrade its own CRDs. Helm only installs them, so that a rollback cannot downgrade them.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      {{- range list "domainpolicies" "hostclaims" "domaingrants" "domainexemptions" "domainreports" "domainadoptions" "domainevictions" "domainproofs" }}
      - {{ . }}.ingressdomain.dev
      {{- end }}
    verbs: [get, create, patch, update]
  # To see that their guard and the tenants' roles are installed.
  - apiGroups: [rbac.authorization.k8s.io, admissionregistration.k8s.io]
    resources: [clusterroles, validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [ingressdomain-view, ingressdomain-admin, ingressdomain-crds, ingressdomain-selectors]
    verbs: [get]
  # To decide whether a refusal may name a policy or a holder.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # To write its hooks. The admission policy ingressdomain-bundle-only says which it may have.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [ingressdomain]
    verbs: [get, list, watch, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [ingressdomain-previous]
    verbs: [get, delete]
  # To take calls by an APIService, and to know the API server's certificate.
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    resourceNames: [v1.webhook.ingressdomain.dev]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [extension-apiserver-authentication]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ingressdomain
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ingressdomain}
{{ include "ingressdomain.subject" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ingressdomain
  namespace: {{ quote .Release.Namespace }}
rules:
  # To see that a rollout is over, and that the API server can connect to a pod.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["https:ingressdomain:https"]
    verbs: [get]
  # To publish the configuration, and to elect the replicas that adopt and report.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [ingressdomain]
    verbs: [get, create, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [ingressdomain, ingressdomain-adoption]
    verbs: [get, update]
  # To tell the other replicas that a rule is being edited.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [ingressdomain-edits]
    verbs: [get, patch]
  # To keep the deadlines of evictions. The admission policy ingressdomain-home says which it may write.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch, create, update, delete]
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
