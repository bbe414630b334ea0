# One team, its domain and its Ingress. One apply of all three works first time.
apiVersion: v1
kind: Namespace
metadata:
  name: books
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  name: books
spec:
  hosts: [books.example.com, "*.books.example.com"]
  namespaces: [books]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: books
spec:
  tls:
    - hosts: ["*.books.example.com"]
      secretName: books-tls
  rules:
    - host: www.books.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: web, port: {number: 80}}
