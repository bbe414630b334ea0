# Any namespace may take a name under preview.example.com, first come first served.
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  name: previews
spec:
  hosts: ["*.preview.example.com"]
  namespaceSelector: {}
  sharing: FirstCome
---
# The more specific pattern carves one name out of the pool. With no owners, it is
# reserved for nobody.
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  name: reserved
spec:
  hosts: [login.preview.example.com]
