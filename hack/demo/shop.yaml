# What the demo runs on the pool "web".
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 5
  selector:
    matchLabels: {app: shop}
  # The Deployment is then Available only while all of its pods are.
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: shop}
    spec:
      nodeSelector: {tier: web}
      tolerations:
        - {key: dedicated, value: web, effect: NoSchedule}
      containers:
        - name: shop
          image: registry.example.com/shop:1
          resources:
            requests: {cpu: 1, memory: 1Gi}
