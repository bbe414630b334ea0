# A hosting platform. Each customer's namespace gets names below the platform's own domain by policy, and a
# domain of its own by a proof. Proofs need this in the plugin's configuration:
#
#   unlistedHosts: Deny
#   proofs: {cluster: prod.hosting.example}
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata: {name: hosting}
spec:
  # With no owners, this keeps the platform's domain from everybody, whatever DNS says.
  hosts: [hosting.example, "*.hosting.example"]
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata: {name: hosting-sites}
spec:
  hosts: ["{namespace}.sites.hosting.example"]
  namespaceSelector: {}
---
apiVersion: v1
kind: Namespace
metadata: {name: bakery}
---
# The customer writes this, and publishes:
#
#   _ingressdomain-challenge.bakery.example. TXT "owner=prod.hosting.example/bakery"
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainProof
metadata: {name: bakery, namespace: bakery}
spec:
  domain: bakery.example
