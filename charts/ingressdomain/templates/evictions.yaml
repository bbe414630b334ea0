{{- $known := .Files.Get "files/kinds.json" | fromJson }}
{{- $account := printf "system:serviceaccount:%s:ingressdomain" .Release.Namespace }}
{{- $policies := list "ingressdomain-home" -}}
# RBAC cannot confine a create by its name, or anything by the beginning of one.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ingressdomain-home
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Exact
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ quote .Release.Namespace }}}}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE, DELETE], resources: [configmaps, secrets]}
  matchConditions:
    - {name: by-the-webhook, expression: 'request.userInfo.username == "{{ $account }}"'}
  variables:
    - {name: it, expression: 'dyn(object == null ? oldObject : object)'}
  validations:
    - expression: >-
        request.resource.resource == "configmaps" ?
          variables.it.metadata.name.startsWith("ingressdomain-evictions-") || object != null && object.metadata.name == "ingressdomain" :
          variables.it.metadata.name.startsWith("ingressdomain-evicted-") && variables.it.type == "ingressdomain.dev/evicted" ||
          object != null && object.metadata.name == "{{ include "ingressdomain.secret" . }}"
      message: The webhook may write only its configuration, its certificate, and the records and copies of evictions.
{{- if not (dig "evictions" "onlyTell" false .Values.configuration) }}
{{- $policies = append $policies "ingressdomain-evicts-only" }}
{{- $editable := list }}
{{- range $known.kinds }}{{ if .editable }}{{ $editable = append $editable .resource }}{{ end }}{{ end }}
{{- $resources := without (include "ingressdomain.resources" . | fromJsonArray) "domaingrants.ingressdomain.dev" "domainevictions.ingressdomain.dev" "domainproofs.ingressdomain.dev" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ingressdomain-evictions
rules:
  {{- range $resources }}
  {{- $parts := splitn "." 2 . }}
  - apiGroups: [{{ $parts._1 | default "" | quote }}]
    resources: [{{ quote $parts._0 }}]
    verbs: [patch{{ if has . $editable }}, delete{{ end }}]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ingressdomain-evictions
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ingressdomain-evictions}
{{ include "ingressdomain.subject" . }}
---
# It saves copies and lets them expire, and cannot read them.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ingressdomain-evictions
  namespace: {{ quote .Release.Namespace }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ingressdomain-evictions
  namespace: {{ quote .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ingressdomain-evictions}
{{ include "ingressdomain.subject" . }}
---
# An edit by the webhook can take hosts and paths away, and can neither add a host nor change a backend. A Traefik
# rule is only held to the names that it had.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ingressdomain-evicts-only
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Exact
    resourceRules:
      {{- range $resources }}
      {{- $parts := splitn "." 2 . }}
      - {apiGroups: [{{ $parts._1 | default "" | quote }}], apiVersions: ["*"], operations: [UPDATE], resources: [{{ quote $parts._0 }}]}
      {{- end }}
  matchConditions:
    - {name: by-the-webhook, expression: 'request.userInfo.username == "{{ $account }}"'}
  variables:
    - {name: after, expression: dyn(object)}
    - {name: before, expression: dyn(oldObject)}
    - {name: is, expression: "dyn(variables.after.?spec.orValue({}))"}
    - {name: was, expression: "dyn(variables.before.?spec.orValue({}))"}
    - {name: editable, expression: 'request.resource.resource + "." + request.resource.?group.orValue("") in {{ toJson $editable }}'}
    - {name: hostKeys, expression: '{{ concat $known.hostAnnotations (dig "annotations" "hosts" list .Values.configuration) | toJson }}'}
    - {name: annotations, expression: "variables.after.metadata.?annotations.orValue({})"}
    - {name: oldAnnotations, expression: "variables.before.metadata.?annotations.orValue({})"}
    # These are the fields of a spec that it edits, each with the fields of an item that may change.
    - name: edited
      expression: >-
        dyn(!variables.editable ? {} : {"hosts": [], "hostnames": [], "endpoints": [], "rules": ["http", "matches"], "routes": ["match"], "tls": ["hosts", "match"]})
    - name: changed
      expression: >-
        dyn(variables.is.filter(field, !(field in variables.was)) + variables.was.filter(field, variables.is[?field] != variables.was[?field]))
  validations:
    - expression: >-
        [variables.after, variables.before].all(either, either.all(field, field in ["metadata", "spec"] || variables.after[?field] == variables.before[?field])) &&
        ["labels", "finalizers", "ownerReferences"].all(field, variables.after.metadata[?field] == variables.before.metadata[?field])
      message: The webhook may change only the spec and the annotations.
    - expression: >-
        variables.annotations.all(key, key in variables.oldAnnotations) &&
        variables.oldAnnotations.all(key, variables.annotations[?key] == variables.oldAnnotations[?key] ||
          variables.hostKeys.exists(listed, listed.endsWith("*") ? key.lowerAscii().startsWith(listed.replace("*", "")) : key == listed) &&
          (!(key in variables.annotations) || sets.contains(variables.oldAnnotations[key].split(","), variables.annotations[key].split(","))))
      message: The webhook may only take hosts out of annotations.
    - expression: variables.changed.all(field, field in variables.edited && field in variables.was)
      message: The webhook may change only the hosts and paths of a spec.
    - expression: >-
        !("tls" in variables.changed) || type(variables.was.tls) != map ||
        "tls" in variables.is && [variables.is.tls, variables.was.tls].all(tls, tls.all(field, field == "domains" || variables.is.tls[?field] == variables.was.tls[?field]))
      message: The webhook may change only the domains of a route's TLS.
    - expression: >-
        variables.changed.all(field, !(field in variables.edited && field in variables.was && field in variables.is) || type(variables.was[field]) == map ||
          dyn(variables.is[field]).all(item, item in dyn(variables.was[field]) || type(item) == map && dyn(variables.was[field]).exists(old,
            size(old) == size(item) && item.all(part, part in old && (part in dyn(variables.edited[field]) || item[part] == old[part])) &&
            (!has(item.http) || item.http.paths.all(path, path in old.http.paths)) &&
            (!has(item.matches) || size(item.matches) > 0 && item.matches.all(match, match in old.matches)) &&
            (!has(item.hosts) || size(item.hosts) > 0 && item.hosts.all(host, host in old.hosts)) &&
            (!has(item.match) || type(item.match) != string || item.match.replace('"', "`").split("`").all(piece, !piece.contains(".") || old.match.contains(piece))))))
      message: The webhook may only take hosts and paths out of a spec.
    - expression: >-
        !variables.editable || ["rules", "hostnames", "routes", "hosts"].all(field, !(field in variables.changed) || field in variables.is && size(variables.is[field]) > 0)
      message: The webhook may leave no object without hosts.
{{- end }}
{{- range $policies }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ . }}
spec:
  policyName: {{ . }}
  validationActions: [Deny]
{{- end }}
