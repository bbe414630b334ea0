apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ingressdomain-crds
  annotations:
    ingressdomain.dev/revision: "1"
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Exact # The rule has every version, and this spares all other writes a search for equivalents.
    resourceRules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ["*"]
        operations: [UPDATE, DELETE]
        resources: [customresourcedefinitions]
  matchConditions:
    # With resourceNames instead, a deletion of all CRDs at once would pass. Reports are written again.
    - name: holds-what-cannot-be-made-again
      expression: >-
        oldObject != null && oldObject.metadata.name.endsWith(".ingressdomain.dev") &&
        oldObject.metadata.name != "domainreports.ingressdomain.dev"
    - name: not-lifted
      expression: oldObject == null || oldObject.metadata.?annotations[?"ingressdomain.dev/allow-deletion"].orValue("") != "true"
  validations:
    - expression: request.operation != "DELETE"
      reason: Forbidden
      message: >-
        Deleting this CRD deletes all its objects, and can free every name that they reserve.
        To do so, first annotate it with ingressdomain.dev/allow-deletion=true.
    - expression: >-
        object == null || int(object.metadata.?annotations[?"ingressdomain.dev/revision"].orValue("0")) >=
        int(oldObject.metadata.?annotations[?"ingressdomain.dev/revision"].orValue("0"))
      reason: Forbidden
      message: >-
        An earlier revision of this CRD deletes the newer fields of its objects, and earlier versions of
        IngressDomain do not need it. To apply it anyway, first annotate the CRD with ingressdomain.dev/allow-deletion=true.
