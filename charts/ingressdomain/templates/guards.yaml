{{- range $path, $_ := .Files.Glob "files/guard/*.yaml" }}
---
{{ $.Files.Get $path | trim }}
{{- end }}
---
# With its namespace gone, the webhook's hooks would refuse writes for good.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ingressdomain-namespace
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Exact
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [namespaces], resourceNames: [{{ quote .Release.Namespace }}]}
  validations:
    - expression: oldObject.metadata.?annotations[?"ingressdomain.dev/allow-deletion"].orValue("") == "true"
      reason: Forbidden
      message: IngressDomain runs in this namespace. Uninstall it first, or annotate the namespace with ingressdomain.dev/allow-deletion=true.
---
# Whoever can aim a hook anywhere can do anything in the cluster. Under any other name, this would not
# replace the stricter policy of an earlier chart where nothing prunes that.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ingressdomain-bundle-only
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Exact
    resourceRules:
      - {apiGroups: [admissionregistration.k8s.io], apiVersions: ["*"], operations: [UPDATE], resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]}
      - {apiGroups: [apiregistration.k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [apiservices]}
      - {apiGroups: [apiextensions.k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [customresourcedefinitions]}
  matchConditions:
    - name: by-the-webhook
      expression: request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:ingressdomain"
  variables:
    - {name: after, expression: dyn(object)}
    - {name: before, expression: 'dyn(oldObject == null ? {"metadata": {}} : dyn(oldObject))'}
    - {name: hooks, expression: "variables.after.?webhooks.orValue([])"}
    - name: ownAnnotations
      expression: '["ingressdomain.dev/webhook-revision", "ingressdomain.dev/fault", "ingressdomain.dev/revision"]'
    - name: resources
      expression: >-
        request.resource.resource == "mutatingwebhookconfigurations" ? ["ingresses.networking.k8s.io"] :
        {{ concat (include "ingressdomain.resources" . | fromJsonArray) (list "domainpolicies.ingressdomain.dev" "domainexemptions.ingressdomain.dev" "hostclaims.ingressdomain.dev") | toJson }}
  validations:
    - expression: >-
        variables.hooks.all(hook, has(hook.clientConfig.service) && (
          hook.clientConfig.service.namespace == "{{ .Release.Namespace }}" && hook.clientConfig.service.name == "ingressdomain" ||
          hook.clientConfig.service.namespace == "default" && hook.clientConfig.service.name == "kubernetes" &&
          hook.clientConfig.service.?path.orValue("").startsWith("/apis/webhook.ingressdomain.dev/v1/reviews/")))
      message: The webhook's hooks may call only itself.
    - expression: >-
        variables.hooks.all(hook, hook.?rules.orValue([]).all(rule,
          rule.apiGroups.all(group, rule.resources.all(resource,
            !resource.contains(".") && resource.replace("/status", "") + (group == "" ? "" : "." + group) in variables.resources)) ||
          variables.before.?webhooks.orValue([]).exists(old, rule in old.?rules.orValue([]))))
      message: The webhook's hooks may be only for the kinds that it judges.
    - expression: >-
        request.resource.resource != "apiservices" ||
        variables.after.spec.?service.?namespace.orValue("") == "{{ .Release.Namespace }}" && variables.after.spec.service.name == "ingressdomain"
      message: The webhook's APIService may call only itself.
    - expression: '!variables.after.?spec.?conversion.?webhook.hasValue()'
      message: The webhook's CRDs may call nothing.
    - expression: >-
        ["labels", "finalizers", "ownerReferences"].all(field, variables.after.metadata[?field].orValue(null) == variables.before.metadata[?field].orValue(null) ||
          field == "ownerReferences" && request.resource.resource == "apiservices") &&
        [variables.after, variables.before].all(either, either.metadata.?annotations.orValue({}).all(key, key in variables.ownAnnotations || oldObject == null ||
          variables.after.metadata.?annotations[?key].orValue(null) == variables.before.metadata.?annotations[?key].orValue(null)))
      message: The webhook may change no metadata but its own annotations.
{{- range list "ingressdomain-namespace" "ingressdomain-bundle-only" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ . }}
spec:
  policyName: {{ . }}
  validationActions: [Deny]
{{- end }}
