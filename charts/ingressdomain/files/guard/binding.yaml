apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ingressdomain-crds
  annotations:
    ingressdomain.dev/revision: "1"
spec:
  policyName: ingressdomain-crds
  validationActions: [Deny]
