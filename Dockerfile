# Run "make dist" first. The one image serves as the API server and as the webhook.
#
# Like upstream's kube-apiserver image it runs as root, because kubeadm's keys are
# readable by root alone. The webhook's manifests set another user.
FROM gcr.io/distroless/static-debian12
ARG TARGETARCH
COPY dist/linux-${TARGETARCH}/custom-apiserver /usr/local/bin/kube-apiserver
COPY dist/linux-${TARGETARCH}/ingressdomain /usr/local/bin/ingressdomain
CMD ["kube-apiserver"]
