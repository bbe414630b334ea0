# An install or an upgrade ends when the hooks are in place, and fails with the reason if they cannot be.
apiVersion: batch/v1
kind: Job
metadata:
  name: ingressdomain-wait
  namespace: {{ quote .Release.Namespace }}
  annotations:
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 900
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      labels: {sidecar.istio.io/inject: "false"}
    spec:
      {{- include "ingressdomain.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: wait
          {{- include "ingressdomain.container" . | nindent 10 }}
          command: [ingressdomain, webhook, wait, {{ quote .Release.Namespace }}, {{ include "ingressdomain.revision" . | quote }}]
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
