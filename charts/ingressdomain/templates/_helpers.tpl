{{- define "ingressdomain.selector" -}}
app.kubernetes.io/name: ingressdomain
{{- end }}

{{- define "ingressdomain.subject" -}}
subjects:
  - {kind: ServiceAccount, name: ingressdomain, namespace: {{ quote .Release.Namespace }}}
{{- end }}

{{- /* It fails for a list of a name, a duration or nothing, and the fewest seconds allowed. */}}
{{- define "ingressdomain.atLeast" -}}
{{- if and (index . 1) (not (regexMatch "^([0-9.]+(ms|s|m|h))+$" (index . 1))) }}
  {{- fail (printf "%s must be in hours, minutes and seconds, such as 168h for 7 days" (index . 0)) }}
{{- end }}
{{- $start := toDate "2006" "2000" }}
{{- if and (index . 1) (lt (sub (mustDateModify (index . 1) $start | unixEpoch) (unixEpoch $start) | int) (index . 2)) }}
  {{- fail (printf "%s must be at least %ds" (index . 0) (index . 2)) }}
{{- end }}
{{- end }}

{{- define "ingressdomain.configuration" -}}
{{- range $name := list "hold" "deletedNamespaceHold" }}
  {{- include "ingressdomain.atLeast" (list (print "configuration.claims." $name) (get ($.Values.configuration.claims | default dict) $name) 60) }}
{{- end }}
{{- range $name := list "grace" "keepCopies" }}
  {{- include "ingressdomain.atLeast" (list (print "configuration.evictions." $name) (get ($.Values.configuration.evictions | default dict) $name) 60) }}
{{- end }}
{{- $own := dict "apiVersion" "config.ingressdomain.dev/v1alpha1" "kind" "IngressDomainConfiguration" "homeNamespace" .Release.Namespace }}
{{- toYaml (merge $own (deepCopy .Values.configuration)) }}
{{- end }}

{{- define "ingressdomain.secret" -}}
{{- if eq .Values.certificate.source "secret" }}
{{- required "certificate.source: secret needs certificate.secretName" .Values.certificate.secretName }}
{{- else if eq .Values.certificate.source "self" }}{{ include "ingressdomain.atLeast" (list "certificate.rotateEvery" .Values.certificate.rotateEvery 10) }}ingressdomain-self-tls
{{- else }}ingressdomain-tls
{{- end }}
{{- end }}

{{- /* It changes with all that bears on the pods or on reaching them, and so replaces them and has them checked. */}}
{{- define "ingressdomain.revision" -}}
{{- list .Chart.Version .Chart.AppVersion (omit .Values "replicas" "serviceMonitor" "alerts" "dashboard" "global") | toJson | sha256sum | trunc 16 }}
{{- end }}

{{- define "ingressdomain.image" -}}
{{- with .Values.image }}
{{- $tag := ternary (toString (int64 .tag)) .tag (kindIs "float64" .tag) | default $.Chart.AppVersion }}
{{- required "image.repository is required" .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ $tag }}{{ end }}
{{- end }}
{{- end }}

{{- define "ingressdomain.pod" -}}
serviceAccountName: ingressdomain
{{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
{{- with get $.Values $key }}
{{ toYaml (dict $key .) }}
{{- end }}
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "ingressdomain.container" -}}
image: {{ include "ingressdomain.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- /*
The resources that the webhook may read, as a JSON list. The pods that an upgrade replaces must keep their
rights, so it has the ignored kinds too, and those of the installed hooks.
*/}}
{{- define "ingressdomain.resources" -}}
{{- $all := list }}
{{- range (.Files.Get "files/kinds.json" | fromJson).kinds }}{{ $all = append $all .resource }}{{ end }}
{{- range .Values.configuration.kinds }}
  {{- if not (or .kind (has .resource $all)) }}{{ fail (printf "configuration.kinds: %q is not built in, so it needs a kind" .resource) }}{{ end }}
{{- end }}
{{- range .Values.configuration.kinds }}{{ $all = append $all .resource }}{{ end }}
{{- range (lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "ingressdomain").webhooks }}
  {{- range .rules }}{{ $all = append $all (printf "%s.%s" (first .resources | trimSuffix "/status") (first .apiGroups) | trimSuffix ".") }}{{ end }}
{{- end }}
{{- without (uniq $all) "domainpolicies.ingressdomain.dev" "hostclaims.ingressdomain.dev" | toJson }}
{{- end }}
