# For "promtool test rules".
rule_files: [../../../docs/alerts.yaml]
tests:
  # One stock server among two.
  - interval: 1m
    input_series:
      - {series: 'apiserver_current_inflight_requests{job="apiserver",instance="a"}', values: 1+0x20}
      - {series: 'apiserver_current_inflight_requests{job="apiserver",instance="b"}', values: 1+0x20}
      - {series: 'ingressdomain_synced{job="apiserver",instance="a",resource="namespaces"}', values: 1+0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: IngressDomainAbsent
        exp_alerts:
          - exp_labels: {severity: critical, job: apiserver, instance: b}
            exp_annotations: {summary: "b runs without the plugin. An upgrade may have switched it off."}
  # None has it.
  - interval: 1m
    input_series:
      - {series: 'apiserver_current_inflight_requests{job="apiserver",instance="a"}', values: 1+0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: IngressDomainAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Every server runs without the plugin. An upgrade may have switched it off."}
  # Stock servers are as they should be beside the webhook.
  - interval: 1m
    input_series:
      - {series: 'apiserver_current_inflight_requests{job="apiserver",instance="a"}', values: 1+0x20}
      - {series: 'ingressdomain_synced{job="webhook",instance="w",resource="namespaces"}', values: 1+0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: IngressDomainAbsent
        exp_alerts: []
  # A first burst counts, since the series was there at zero.
  - interval: 1m
    input_series:
      - {series: 'ingressdomain_kind_decisions_total{result="refused",reason="HostClaimed"}', values: 0+0x15 60+0x5}
    alert_rule_test:
      - eval_time: 18m
        alertname: IngressDomainManyRefusals
        exp_alerts:
          - exp_labels: {severity: info, reason: HostClaimed}
            exp_annotations: {summary: "Many writes were refused with HostClaimed. See the audit log."}
  # A cache is stale.
  - interval: 1m
    input_series:
      - {series: 'ingressdomain_synced{instance="a",resource="hostclaims"}', values: 0+0x20}
    alert_rule_test:
      - eval_time: 6m
        alertname: IngressDomainNotSynced
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, resource: hostclaims}
            exp_annotations: {summary: "a has no current hostclaims, so new Ingresses and routes may get 503."}
  # A kind in Deny cannot be watched, and one in Warn does not count.
  - interval: 1m
    input_series:
      - {series: 'ingressdomain_kind_synced{instance="a",kind="Route",enforcement="Deny"}', values: 0+0x20}
      - {series: 'ingressdomain_kind_synced{instance="a",kind="Gateway",enforcement="Warn"}', values: 0+0x20}
    alert_rule_test:
      - eval_time: 6m
        alertname: IngressDomainKindNotSynced
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, kind: Route, enforcement: Deny}
            exp_annotations: {summary: "a cannot watch the kind Route, so new first-come names get 503."}
  # Writes keep getting 503.
  - interval: 1m
    input_series:
      - {series: 'ingressdomain_kind_decisions_total{result="unavailable"}', values: 0+1x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: IngressDomainCannotJudge
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Writes get no verdict. Check etcd, the CRDs and the verifier."}
  # The sweeper keeps failing.
  - interval: 1m
    input_series:
      - {series: 'ingressdomain_sweeps_total{instance="a",result="error"}', values: 0+1x40}
    alert_rule_test:
      - eval_time: 35m
        alertname: IngressDomainSweeperFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, result: error}
            exp_annotations: {summary: "a cannot backfill or release claims."}
  # Two servers report the same violators.
  - interval: 1m
    input_series:
      - {series: 'ingressdomain_objects_in_violation{instance="a",kind="Ingress",enforcement="Deny"}', values: 3+0x70}
      - {series: 'ingressdomain_objects_in_violation{instance="b",kind="Ingress",enforcement="Deny"}', values: 3+0x70}
    alert_rule_test:
      - eval_time: 65m
        alertname: IngressDomainViolations
        exp_alerts:
          - exp_labels: {severity: warning, kind: Ingress}
            exp_annotations: {summary: "3 stored objects of the kind Ingress are in violation. Run ingressdomain audit."}
  # A policy is malformed.
  - interval: 1m
    input_series:
      - {series: 'ingressdomain_malformed_policies', values: 1+0x20}
    alert_rule_test:
      - eval_time: 6m
        alertname: IngressDomainMalformedPolicy
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A stored DomainPolicy is invalid, so its owners are refused."}
  # An exemption is in force.
  - interval: 1m
    input_series:
      - {series: 'ingressdomain_exemptions', values: 0 2}
    alert_rule_test:
      - eval_time: 1m
        alertname: IngressDomainExemptionInForce
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "2 DomainExemption(s) let writes through. Run ingressdomain audit."}
  # Exemptions cannot be read.
  - interval: 1m
    input_series:
      - {series: 'ingressdomain_exemptions_synced{instance="a"}', values: 0+0x20}
    alert_rule_test:
      - eval_time: 16m
        alertname: IngressDomainCannotReadExemptions
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a cannot read DomainExemptions, so none would work in an incident."}
  # Nobody leads.
  - interval: 1m
    input_series:
      - {series: 'ingressdomain_controller_leading{instance="a"}', values: 0+0x20}
      - {series: 'ingressdomain_controller_leading{instance="b"}', values: 0+0x20}
    alert_rule_test:
      - eval_time: 11m
        alertname: IngressDomainNoController
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Nothing writes the status of policies or the tenants' reports. Check the Lease ingressdomain."}
  # The policies go at once. A cluster that never had any is as it should be.
  - interval: 1m
    input_series:
      - {series: 'ingressdomain_stored_policies{instance="a"}', values: 0+0x10 7+0x10 0+0x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: IngressDomainPoliciesVanished, exp_alerts: []}
      - eval_time: 28m
        alertname: IngressDomainPoliciesVanished
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Every DomainPolicy is gone, so the names that they reserved are free. Restore them from a backup."}
  # One server only warns.
  - interval: 1m
    input_series:
      - {series: 'ingressdomain_enforcing{instance="a"}', values: 1+0x20}
      - {series: 'ingressdomain_enforcing{instance="b"}', values: 0+0x20}
    alert_rule_test:
      - eval_time: 16m
        alertname: IngressDomainNotEnforcing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Hijacks are admitted. The configuration has enforcement: Warn, or the webhook has no hooks."}
