- id: ingressdomain
  name: Check who owns each hostname
  description: Judges a repository's manifests and overlays by the DomainPolicies found with them.
  # As a Go hook, pre-commit would build the API server too.
  language: system
  entry: ingressdomain check --allow-empty
  # A change of one file can put another in violation.
  args: [.]
  pass_filenames: false
  files: (\.(ya?ml|json)|Kustomization)$
