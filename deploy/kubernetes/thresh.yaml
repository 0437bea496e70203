# What differs between the roles. thresh-common.yaml adds the rest to each Deployment.
apiVersion: v1
kind: Service
metadata: {name: gateway}
spec:
  selector: {app: thresh, part: gateway}
  ports: [{name: grpc, port: 7420}, {name: https, port: 7421}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway}
spec:
  replicas: 2
  selector: {matchLabels: {app: thresh, part: gateway}}
  template:
    metadata: {labels: {app: thresh, part: gateway}}
    spec:
      containers:
        - {name: thresh, args: [serve, --roles=gateway, "--grpc=:7420"]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  replicas: 2
  selector: {matchLabels: {app: thresh, part: worker}}
  template:
    metadata: {labels: {app: thresh, part: worker}}
    spec:
      containers:
        - {name: thresh, args: [serve, --roles=worker]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shard-0}
spec:
  replicas: 2
  selector: {matchLabels: {app: thresh, part: shard-0}}
  template:
    metadata: {labels: {app: thresh, part: shard-0}}
    spec:
      containers:
        - {name: thresh, args: [serve, --roles=shard, --shard=0/2, "--shard-listen=:7422"]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shard-1}
spec:
  replicas: 2
  selector: {matchLabels: {app: thresh, part: shard-1}}
  template:
    metadata: {labels: {app: thresh, part: shard-1}}
    spec:
      containers:
        - {name: thresh, args: [serve, --roles=shard, --shard=1/2, "--shard-listen=:7422"]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: thresh}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: thresh}}
