apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ingressdomain-selectors
  annotations:
    ingressdomain.dev/revision: "1"
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Exact # The rule has every version, and this spares all other writes a search for equivalents.
    resourceRules:
      - apiGroups: [ingressdomain.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [domainpolicies, domaingrants, domainexemptions]
  variables:
    - name: selector
      expression: dyn(object).?spec.?namespaceSelector.orValue(null)
    # For a null, kubectl apply sends a patch that removes the field, and only this annotation has what was written.
    - name: applied
      expression: object.metadata.?annotations[?"kubectl.kubernetes.io/last-applied-configuration"].orValue("")
  validations:
    - expression: >-
        variables.selector == null || oldObject != null && dyn(oldObject).?spec.?namespaceSelector.orValue(null) == variables.selector ||
        variables.selector.all(field, variables.selector[field] != null && size(variables.selector[field]) > 0) &&
        (size(variables.selector) > 0 || !variables.applied.matches('"match(Labels|Expressions)":null'))
      reason: Invalid
      message: >-
        spec.namespaceSelector has matchLabels or matchExpressions with nothing in it, which keeps no namespace out. Fill it in or remove
        it. To select every namespace, write namespaceSelector: {}.
