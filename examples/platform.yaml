# The platform team serves the fallback page for every host that nobody else serves.
apiVersion: v1
kind: Namespace
metadata:
  name: platform
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  name: platform
spec:
  hosts: ["*.apps.example.com"]
  namespaces: [platform]
  wildcards: Overlapping
  privileges: [CatchAll]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: fallback
  namespace: platform
spec:
  defaultBackend:
    service: {name: not-found, port: {number: 80}}
  rules:
    - host: "*.apps.example.com"
