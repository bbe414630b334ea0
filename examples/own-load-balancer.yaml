# A team may have a rule with no host on its own load balancer, and gains nothing on the shared one.
# The class has a controller of its own. A shared Traefik would serve a second class of traefik.io/ingress-controller too.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: arcade}
spec: {controller: example.com/arcade}
---
apiVersion: v1
kind: Namespace
metadata: {name: arcade}
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata: {name: arcade}
spec:
  namespaces: [arcade]
  privileges: [CatchAll]
  through: {classes: [arcade]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: lobby, namespace: arcade}
spec:
  ingressClassName: arcade
  defaultBackend: {service: {name: web, port: {number: 80}}}
