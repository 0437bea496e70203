# deploy/make-secrets && kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: thresh

resources:
  - kubernetes/namespace.yaml
  - kubernetes/nats.yaml
  - kubernetes/thresh.yaml

patches:
  - path: kubernetes/thresh-common.yaml
    target: {kind: Deployment}

images:
  - {name: thresh, newName: thresh, newTag: devel} # where you pushed deploy/Dockerfile's image

configMapGenerator:
  - {name: nats, files: [nats/nats.conf]}

secretGenerator:
  - name: nats
    files: [secrets/ca.pem, secrets/nats.pem, secrets/nats.key, secrets/nats-passwords.conf]
  - name: thresh
    files: [secrets/ca.pem, secrets/thresh.pem, secrets/thresh.key, secrets/tokens.yaml, secrets/nats-thresh.password]
