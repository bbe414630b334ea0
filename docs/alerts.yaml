groups:
  - name: ingressdomain
    rules:
      - alert: IngressDomainNotSynced
        expr: ingressdomain_synced == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no current {{ $labels.resource }}, so new Ingresses and routes may get 503."
      - alert: IngressDomainKindNotSynced
        expr: ingressdomain_kind_synced{enforcement="Deny", kind!="Ingress"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot watch the kind {{ $labels.kind }}, so new first-come names get 503."
      - alert: IngressDomainAdoptionStuck
        expr: ingressdomain_adopting == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot finish adopting what already runs, so writes to those objects get 503. Its log says why."
      - alert: IngressDomainCannotJudge
        expr: sum(rate(ingressdomain_kind_decisions_total{result="unavailable"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Writes get no verdict. Check etcd, the CRDs and the verifier.
      - alert: IngressDomainAbsent
        # The second part finds one stock API server among others that have the plugin.
        expr: |
          absent(ingressdomain_synced) or (
            count by (job, instance) (apiserver_current_inflight_requests)
              unless on (job, instance) ingressdomain_synced
              and on (job) ingressdomain_synced
          )
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: '{{ or $labels.instance "Every server" }} runs without the plugin. An upgrade may have switched it off.'
      - alert: IngressDomainNotEnforcing
        expr: min(ingressdomain_enforcing) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Hijacks are admitted. The configuration has enforcement: Warn, or the webhook has no hooks."
      - alert: IngressDomainPoliciesVanished
        expr: max(ingressdomain_stored_policies) == 0 and max(max_over_time(ingressdomain_stored_policies[1d])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Every DomainPolicy is gone, so the names that they reserved are free. Restore them from a backup.
      - alert: IngressDomainSweeperFailing
        expr: rate(ingressdomain_sweeps_total{result="error"}[5m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot backfill or release claims."
      - alert: IngressDomainViolations
        expr: max by (kind) (ingressdomain_objects_in_violation{enforcement="Deny"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} stored objects of the kind {{ $labels.kind }} are in violation. Run ingressdomain audit."
      - alert: IngressDomainIntruders
        expr: max(ingressdomain_intruders) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} stored objects use another namespace's names, and may get its traffic. Run ingressdomain tree."
      - alert: IngressDomainEvictionStuck
        expr: max by (state) (ingressdomain_evictions{state=~"NeedsAdministrator|HeldByFinalizer|WrittenBack"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} evictions are in the state {{ $labels.state }}, which only a person can end. Run kubectl get domainevictions -A."
      - alert: IngressDomainLookupsFail
        expr: sum(rate(ingressdomain_proof_lookups_total{result="error"}[2h])) > 0 and sum(rate(ingressdomain_proof_lookups_total{result="success"}[2h])) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No lookup for a DomainProof gets an answer, so no domain can be proved or move. Check proofs.resolver.
      - alert: IngressDomainMalformedPolicy
        expr: max(ingressdomain_malformed_policies) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A stored DomainPolicy is invalid, so its owners are refused.
      - alert: IngressDomainManyRefusals
        expr: sum by (reason) (increase(ingressdomain_kind_decisions_total{result="refused"}[15m])) > 50
        labels: {severity: info}
        annotations:
          summary: "Many writes were refused with {{ $labels.reason }}. See the audit log."
      - alert: IngressDomainExemptionInForce
        expr: max(ingressdomain_exemptions) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} DomainExemption(s) let writes through. Run ingressdomain audit."
      - alert: IngressDomainCannotReadExemptions
        expr: ingressdomain_exemptions_synced == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot read DomainExemptions, so none would work in an incident."
      - alert: IngressDomainNoController
        expr: sum(ingressdomain_controller_leading) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Nothing writes the status of policies or the tenants' reports. Check the Lease ingressdomain.
