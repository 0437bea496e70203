apiVersion: v1
kind: Namespace
metadata:
  name: thresh
  labels: {pod-security.kubernetes.io/enforce: restricted}
