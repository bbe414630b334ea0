apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ingressdomain-selectors
  annotations:
    ingressdomain.dev/revision: "1"
spec:
  policyName: ingressdomain-selectors
  validationActions: [Deny]
