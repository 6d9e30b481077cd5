# Replaces the nodes of the pool "web" that were made from an older template, a quarter of the pool at a time.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: NodeRoll
metadata:
  name: web-new-image
spec:
  nodePoolRef:
    name: web
  scope: Outdated
  batchSizePercentage: 25
  gracePeriod: 10m
  onFailure: RemoveNewNodes
  comment: Move to the patched image
