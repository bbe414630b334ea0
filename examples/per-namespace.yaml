# One policy gives every tenant a subdomain, and a host for rules that name none.
apiVersion: v1
kind: Namespace
metadata:
  name: games
  labels: {example.com/tenant: "true"}
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  name: tenant-subdomains
spec:
  hosts: ["*.{namespace}.apps.example.com"]
  namespaceSelector:
    matchLabels: {example.com/tenant: "true"}
  defaultHost: "{name}.{namespace}.apps.example.com"
---
# This is stored with the host chess.games.apps.example.com.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: chess
  namespace: games
spec:
  rules:
    - http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: chess, port: {number: 80}}
