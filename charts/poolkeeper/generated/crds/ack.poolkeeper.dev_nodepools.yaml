---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodepools.ack.poolkeeper.dev
spec:
  group: ack.poolkeeper.dev
  names:
    categories:
    - poolkeeper
    kind: NodePool
    listKind: NodePoolList
    plural: nodepools
    shortNames:
    - acknp
    singular: nodepool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.desiredNodes
      name: Desired
      type: integer
    - jsonPath: .status.healthyNodes
      name: Healthy
      type: integer
    - jsonPath: .status.servingNodes
      name: Serving
      type: integer
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.clusterRef.name
      name: Cluster
      priority: 1
      type: string
    - jsonPath: .status.nodePoolID
      name: ID
      priority: 1
      type: string
    - jsonPath: .status.outdatedNodes
      name: Outdated
      priority: 1
      type: integer
    - jsonPath: .status.task.action
      name: Task
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NodePool is one node pool of an ACK cluster.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: The pool as it should be. A cloud field that is not set is
              neither sent nor compared.
            properties:
              autoScaling:
                description: Hands the node count to the cluster's autoscaler.
                properties:
                  enable:
                    description: Whether the autoscaler owns the node count.
                    type: boolean
                  maxInstances:
                    description: The most nodes.
                    format: int32
                    type: integer
                  minInstances:
                    description: The fewest nodes.
                    format: int32
                    type: integer
                type: object
              clusterRef:
                description: The ManagedCluster that holds the pool. It cannot be
                  changed.
                properties:
                  name:
                    description: Name of the ManagedCluster.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Its namespace, if not the pool's. The cluster must
                      list the pool's namespace in allowedNamespaces.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              deletionPolicy:
                description: |-
                  What deleting this object does to the cloud resource. Unset, it is Orphan when the resource was
                  adopted by id, and Delete otherwise.
                enum:
                - Delete
                - Orphan
                type: string
              ignoreFields:
                description: Spec paths, such as scalingGroup.desiredSize, that are
                  sent at creation and not compared afterwards.
                items:
                  maxLength: 512
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              kubernetesVersion:
                description: |-
                  The lowest acceptable version of the pool's kubelets, in quotes, or Cluster to follow the control plane.
                  Unset, existing nodes are left alone.
                maxLength: 64
                pattern: ^(Cluster|v?[0-9]{1,4}\.[0-9]{1,4}(\.[0-9]{1,4}(-[0-9A-Za-z.]+)?)?)$
                type: string
              mode:
                default: Manage
                description: Manage makes the cloud match the spec. Observe never
                  writes to the cloud; status shows what would change.
                enum:
                - Manage
                - Observe
                type: string
              name:
                description: The pool's name in ACK. Unset, it is the object's name
                  at creation and unmanaged afterwards.
                maxLength: 63
                type: string
              nodePoolID:
                description: Adopts this existing pool instead of creating one. Once
                  set, it cannot be changed or removed.
                maxLength: 64
                pattern: ^[A-Za-z0-9][A-Za-z0-9_-]*$
                type: string
              scalingGroup:
                description: The machines.
                properties:
                  desiredSize:
                    description: The number of nodes.
                    format: int32
                    type: integer
                type: object
              updatePolicy:
                description: How changes reach the nodes that already exist.
                properties:
                  maxParallelism:
                    description: How many nodes at a time get a new node configuration,
                      component or Kubernetes version. The default is 1.
                    format: int32
                    maximum: 10
                    minimum: 1
                    type: integer
                  maxScaleDownPercentage:
                    description: The largest share of the pool's nodes, in percent,
                      that one step of a size cut removes. The default is 100.
                    format: int32
                    maximum: 100
                    minimum: 1
                    type: integer
                  roll:
                    description: OnChange creates a NodeRoll when an edit of the spec
                      reaches only new nodes. The default is Never.
                    enum:
                    - Never
                    - OnChange
                    type: string
                  rollOn:
                    description: |-
                      The spec paths whose edits call for new nodes, such as scalingGroup.imageID, or kubernetesConfig for all
                      below it. Unset, it is every field that reaches only new nodes, except tags and passwords.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 64
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  rollSettings:
                    description: The settings of the rolls that are created for this
                      pool.
                    properties:
                      batchMinHealthyPercentage:
                        default: 50
                        description: The share of a batch's new nodes, in percent,
                          that must be Ready when gracePeriod ends, or the roll fails.
                        format: int32
                        maximum: 100
                        minimum: 1
                        type: integer
                      batchSizePercentage:
                        default: 20
                        description: The size of a batch, in percent of the pool's
                          nodes at the start, rounded up. Reimage takes at most 10.
                        format: int32
                        maximum: 100
                        minimum: 1
                        type: integer
                      drain:
                        default: Evict
                        description: |-
                          Evict uses the workload cluster's Eviction API. ACK uses ACK's own drain, which needs no access to that
                          cluster and honours disruption budgets but not pod markers.
                        enum:
                        - Evict
                        - ACK
                        type: string
                      drainTimeout:
                        default: 30m
                        description: How long a batch may drain without replacing
                          a node before the roll fails. Nothing is forced when it
                          ends.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration above zero, such as 90s, 15m
                            or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            && duration(self) > duration('0s')
                      gracePeriod:
                        default: 15m
                        description: How long a batch's new nodes have to become Ready,
                          such as 90s or 1h30m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration above zero, such as 90s, 15m
                            or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            && duration(self) > duration('0s')
                      onFailure:
                        default: Stop
                        description: |-
                          Stop keeps a failed batch's new nodes for inspection until the roll is deleted, the template is edited or
                          another roll of the pool is created. RemoveNewNodes gives them back at once.
                        enum:
                        - Stop
                        - RemoveNewNodes
                        type: string
                      respectDoNotDisrupt:
                        default: true
                        description: Whether a pod with the cluster autoscaler's,
                          Karpenter's or Spot's do-not-disrupt marker holds up its
                          node.
                        type: boolean
                      respectPDB:
                        default: true
                        description: When false, a pod whose eviction a PodDisruptionBudget
                          refuses is deleted instead.
                        type: boolean
                      strategy:
                        default: Surge
                        description: |-
                          Surge adds new nodes before it removes old ones. Reimage replaces the system disks of the same instances,
                          which also works for subscription and attached nodes, and takes each batch out of service meanwhile.
                        enum:
                        - Surge
                        - Reimage
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: 'ACK''s drain always honours disruption budgets; respectPDB:
                        false needs drain: Evict'
                      rule: self.drain != 'ACK' || self.respectPDB
                  scaleIn:
                    description: |-
                      Drain (the default) removes chosen nodes with ACK's drain, and stalls on a disruption budget that cannot
                      be met. Native lowers ACK's size, which takes the newest nodes even if their drain fails.
                    enum:
                    - Drain
                    - Native
                    type: string
                  updateNodes:
                    description: |-
                      Whether label and taint edits reach existing nodes. Unset, they do, except for an edit that adds a
                      NoExecute taint: that evicts pods at once, so it needs an explicit true.
                    type: boolean
                type: object
            required:
            - clusterRef
            type: object
            x-kubernetes-validations:
            - message: nodePoolID cannot be changed or removed; declare the other
                pool in a new object
              rule: '!has(oldSelf.nodePoolID) || (has(self.nodePoolID) && self.nodePoolID
                == oldSelf.nodePoolID)'
            - message: clusterRef cannot be changed; declare a new pool in the other
                cluster
              rule: self.clusterRef == oldSelf.clusterRef
          status:
            default:
              observedGeneration: -1
            description: The pool as it was last read.
            properties:
              cloudConditions:
                description: ACK's own conditions of the pool.
                items:
                  description: CloudCondition is a condition as ACK reports it.
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              clusterID:
                description: ACK's id of the cluster that holds it.
                type: string
              conditions:
                description: Ready, Synced, Reconciling, Stalled and, on pools, NodesReady.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              createIntent:
                description: A create call that may have reached ACK, recorded before
                  it is sent.
                properties:
                  at:
                    description: When the call was about to be made.
                    format: date-time
                    type: string
                  name:
                    description: The name that was asked for.
                    type: string
                  sent:
                    description: The values in the call that ACK never reports.
                    items:
                      description: SentValue identifies the value that a write carried
                        for one field, without revealing it.
                      properties:
                        before:
                          description: Digest of the value that the cloud had before.
                          type: string
                        digest:
                          description: Digest of the value or, for a value from a
                            Secret, of the Secret's version.
                          type: string
                        path:
                          description: Spec path of the field.
                          type: string
                        unreadable:
                          description: Whether ACK never reports the value.
                          type: boolean
                      required:
                      - path
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - at
                - name
                type: object
              desiredNodes:
                description: 'The number of nodes that the pool should have: its size,
                  or its minimum when autoscaled.'
                format: int32
                type: integer
              failedNodes:
                description: Nodes that failed.
                format: int32
                type: integer
              healthyNodes:
                description: Nodes that the scaling group counts as healthy. This
                  is not Kubernetes readiness.
                format: int32
                type: integer
              initialNodes:
                description: Nodes being created.
                format: int32
                type: integer
              kubernetesVersion:
                description: The lowest kubelet version in the pool, where it is known.
                type: string
              lastHandledReconcileAt:
                description: The last value of the reconcile-requested-at annotation
                  that was acted on.
                type: string
              managedPaths:
                description: The lists, maps and scripts that the spec has declared.
                  Dropping one from the spec clears it in the cloud.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              nodeErrors:
                description: What ACK says about nodes that failed; the first 10.
                items:
                  description: NodeError is ACK's account of one failed node.
                  properties:
                    instanceID:
                      description: The ECS instance.
                      type: string
                    message:
                      description: What went wrong.
                      type: string
                  required:
                  - instanceID
                  - message
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              nodePoolID:
                description: ACK's id of the pool.
                type: string
              nodesAwaitedSince:
                description: Since when the pool has been short of Ready nodes with
                  nothing left to order.
                format: date-time
                type: string
              observedGeneration:
                description: The generation that this status describes; -1 until the
                  operator has seen the object.
                format: int64
                type: integer
              offlineNodes:
                description: Nodes that are offline.
                format: int32
                type: integer
              outdatedNodes:
                description: Nodes made from an older template than the pool's.
                format: int32
                type: integer
              ownership:
                description: How the resource is marked as this object's.
                type: string
              pendingChanges:
                description: Differences between the spec and the cloud; the first
                  50.
                items:
                  description: PendingChange is one field that differs. Values are
                    shortened, and secrets are redacted.
                  properties:
                    effect:
                      description: What applying it touches.
                      type: string
                    found:
                      description: The value in the cloud.
                      type: string
                    path:
                      description: Spec path of the field.
                      type: string
                    wanted:
                      description: The value in the spec.
                      type: string
                  required:
                  - path
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              readyNodes:
                description: Nodes that Kubernetes reports as Ready, from ACK's node
                  records.
                format: int32
                type: integer
              removingNodes:
                description: Nodes being removed.
                format: int32
                type: integer
              servingNodes:
                description: Nodes in service.
                format: int32
                type: integer
              setbacks:
                description: Writes that did not work and will be tried again.
                items:
                  description: Setback is a write that ACK refused, that failed, or
                    that left no trace.
                  properties:
                    action:
                      description: The ACK operation.
                      type: string
                    generation:
                      description: The generation that it failed for. A new one is
                        tried at once.
                      format: int64
                      type: integer
                    message:
                      description: What ACK said.
                      type: string
                    reason:
                      description: The kind of failure, as a condition reason.
                      type: string
                    sent:
                      description: The fields that it carried.
                      items:
                        description: SentValue identifies the value that a write carried
                          for one field, without revealing it.
                        properties:
                          before:
                            description: Digest of the value that the cloud had before.
                            type: string
                          digest:
                            description: Digest of the value or, for a value from
                              a Secret, of the Secret's version.
                            type: string
                          path:
                            description: Spec path of the field.
                            type: string
                          unreadable:
                            description: Whether ACK never reports the value.
                            type: boolean
                        required:
                        - path
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    since:
                      description: When it first failed. Retries slow down as this
                        ages.
                      format: date-time
                      type: string
                    taskEndedAt:
                      description: When a task for it last ended without the wanted
                        result.
                      format: date-time
                      type: string
                  required:
                  - action
                  - message
                  - reason
                  - since
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              state:
                description: ACK's own state of the resource.
                type: string
              task:
                description: The write that ACK is carrying out.
                properties:
                  action:
                    description: The ACK operation that started it.
                    type: string
                  generation:
                    description: The generation that it applies.
                    format: int64
                    type: integer
                  id:
                    description: ACK's task id; empty when the call returned none.
                    type: string
                  sent:
                    description: The fields that it sets.
                    items:
                      description: SentValue identifies the value that a write carried
                        for one field, without revealing it.
                      properties:
                        before:
                          description: Digest of the value that the cloud had before.
                          type: string
                        digest:
                          description: Digest of the value or, for a value from a
                            Secret, of the Secret's version.
                          type: string
                        path:
                          description: Spec path of the field.
                          type: string
                        unreadable:
                          description: Whether ACK never reports the value.
                          type: boolean
                      required:
                      - path
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  startedAt:
                    description: When the call was made.
                    format: date-time
                    type: string
                  state:
                    description: ACK's state of the task.
                    type: string
                  summary:
                    description: What it does.
                    type: string
                required:
                - action
                - startedAt
                type: object
              totalNodes:
                description: All nodes, in any state.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      scale:
        specReplicasPath: .spec.scalingGroup.desiredSize
        statusReplicasPath: .status.totalNodes
      status: {}
