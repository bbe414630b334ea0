{{- $self := eq .Values.certificate.source "self" }}
{{- if contains "PRIVATE KEY" .Values.certificate.caBundle }}{{ fail "certificate.caBundle holds a private key" }}{{ end }}
{{- if contains "PRIVATE KEY" .Values.clientCA }}{{ fail "clientCA holds a private key" }}{{ end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  # A pod must never read the settings of another revision.
  name: ingressdomain-config-{{ include "ingressdomain.revision" . }}
  namespace: {{ quote .Release.Namespace }}
data:
  config.yaml: |
    {{- include "ingressdomain.configuration" . | nindent 4 }}
  {{- with .Values.clientCA }}
  client-ca.crt: {{ quote . }}
  {{- end }}
  {{- if eq .Values.certificate.source "secret" }}
  ca.crt: {{ required "certificate.source: secret needs certificate.caBundle" .Values.certificate.caBundle | quote }}
  {{- end }}
{{- $serving := dig "metadata" "annotations" "ingressdomain.dev/webhook-revision" "none" (lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "ingressdomain") }}
{{- if ne $serving (include "ingressdomain.revision" .) }}
{{- with lookup "v1" "ConfigMap" .Release.Namespace (print "ingressdomain-config-" $serving) }}
---
# If this upgrade fails, the pods that serve now go on, and one that is replaced needs their settings.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .metadata.name }}
  namespace: {{ quote .metadata.namespace }}
data: {{ toJson .data }}
{{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingressdomain
  namespace: {{ quote .Release.Namespace }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if and .Values.hostNetwork (gt (int .Values.replicas) 1) }}
    # A new pod may have no node on which the port is free. An only pod must stay all the same.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels:
      {{- include "ingressdomain.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "ingressdomain.selector" . | nindent 8 }}
      annotations:
        ingressdomain.dev/webhook-revision: {{ include "ingressdomain.revision" . | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "ingressdomain.pod" . | nindent 6 }}
      terminationGracePeriodSeconds: 45
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- with .Values.affinity }}{{ toYaml (dict "affinity" .) | nindent 6 }}{{ end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        {{- $selector := .labelSelector | default (dict "matchLabels" (include "ingressdomain.selector" $ | fromYaml)) }}
        {{- toYaml (list (set (deepCopy .) "labelSelector" $selector)) | nindent 8 }}
        {{- end }}
      {{- end }}
      containers:
        - name: webhook
          {{- include "ingressdomain.container" . | nindent 10 }}
          command: [ingressdomain, webhook]
          args:
            - --config=/etc/ingressdomain/config/config.yaml
            - --revision={{ include "ingressdomain.revision" . }}
            - --secure-port={{ .Values.port }}
            {{- if $self }}
            - --tls-secret={{ include "ingressdomain.secret" . }}
            - --tls-rotation-period={{ .Values.certificate.rotateEvery }}
            {{- else }}
            - --tls-cert-file=/etc/ingressdomain/tls/tls.crt
            - --tls-private-key-file=/etc/ingressdomain/tls/tls.key
            - --tls-ca-file=/etc/ingressdomain/{{ ternary "config" "tls" (eq .Values.certificate.source "secret") }}/ca.crt
            {{- end }}
            {{- if .Values.clientCA }}
            - --client-ca-file=/etc/ingressdomain/config/client-ca.crt
            {{- end }}
            - --shutdown-delay-duration=10s
          env:
            - name: GOMEMLIMIT
              valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: "1"}}
            # By default client-go keeps a dead connection for 45 seconds, and sends
            # every retry down it.
            - {name: HTTP2_READ_IDLE_TIMEOUT_SECONDS, value: "5"}
            - {name: HTTP2_PING_TIMEOUT_SECONDS, value: "5"}
          ports:
            - {name: https, containerPort: {{ .Values.port }}}
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            periodSeconds: 2
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /livez}
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/ingressdomain/config, readOnly: true}
            {{- if not $self }}
            - {name: tls, mountPath: /etc/ingressdomain/tls, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: ingressdomain-config-{{ include "ingressdomain.revision" . }}}
        {{- if not $self }}
        - name: tls
          secret: {secretName: {{ include "ingressdomain.secret" . | quote }}}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ingressdomain
  namespace: {{ quote .Release.Namespace }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "ingressdomain.selector" . | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  name: ingressdomain
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "ingressdomain.selector" . | nindent 4 }}
spec:
  selector:
    {{- include "ingressdomain.selector" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ingressdomain
  namespace: {{ quote .Release.Namespace }}
spec:
  podSelector:
    matchLabels:
      {{- include "ingressdomain.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ .Values.port }}, protocol: TCP}]
      {{- with .Values.networkPolicy.from }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
