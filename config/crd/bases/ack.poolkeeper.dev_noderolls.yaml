---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: noderolls.ack.poolkeeper.dev
spec:
  group: ack.poolkeeper.dev
  names:
    categories:
    - poolkeeper
    kind: NodeRoll
    listKind: NodeRollList
    plural: noderolls
    shortNames:
    - ackroll
    singular: noderoll
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.nodePoolRef.name
      name: Pool
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.batch
      name: Batch
      type: integer
    - jsonPath: .status.batches
      name: Of
      type: integer
    - jsonPath: .status.replacedNodes
      name: Replaced
      type: integer
    - jsonPath: .status.totalNodes
      name: Total
      type: integer
    - jsonPath: .status.blockedNodes
      name: Blocked
      type: integer
    - jsonPath: .status.blockers[0].pod
      name: Blocker
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.blockers[0].budget
      name: Budget
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .spec.comment
      name: Comment
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NodeRoll replaces the nodes of one pool, once.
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
            description: Which nodes to replace, and how.
            properties:
              batchMinHealthyPercentage:
                default: 50
                description: The share of a batch's new nodes, in percent, that must
                  be Ready when gracePeriod ends, or the roll fails.
                format: int32
                maximum: 100
                minimum: 1
                type: integer
              batchSizePercentage:
                default: 20
                description: The size of a batch, in percent of the pool's nodes at
                  the start, rounded up. Reimage takes at most 10.
                format: int32
                maximum: 100
                minimum: 1
                type: integer
              comment:
                description: Why the roll was made, for people.
                maxLength: 256
                nullable: true
                type: string
              deregistrationDelay:
                default: 30s
                description: How long load balancers get to drop a drained node before
                  it goes. A pool's size cuts and deletion wait as long.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration in h, m or s, such as 0s, 90s, 15m or
                    1h30m
                  rule: self.matches('^(0|([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4})$')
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
                description: How long a batch may drain without replacing a node before
                  the roll fails. Nothing is forced when it ends.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration above zero, such as 90s, 15m or 1h30m
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                    && duration(self) > duration('0s')
              gracePeriod:
                default: 15m
                description: |-
                  How long a batch waits for each of these, such as 90s or 1h30m: its new nodes to be ready for pods, an old node
                  whose pods have somewhere to go, and the evicted pods to be Ready again.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration above zero, such as 90s, 15m or 1h30m
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                    && duration(self) > duration('0s')
              nodeNames:
                description: Replaces only these nodes, given by Kubernetes name or
                  ECS instance id.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 500
                minItems: 1
                nullable: true
                type: array
                x-kubernetes-list-type: atomic
              nodePoolRef:
                description: The NodePool, in the roll's namespace.
                properties:
                  name:
                    description: Name of the NodePool.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              onFailure:
                default: Stop
                description: |-
                  Stop keeps a failed batch's new nodes for inspection until the roll is deleted, the template is edited or
                  another roll of the pool is created. RemoveNewNodes gives them back at once.
                enum:
                - Stop
                - RemoveNewNodes
                type: string
              paused:
                description: 'Stops the roll where it is: no new batch, eviction or
                  removal. The pool still scales.'
                nullable: true
                type: boolean
              respectDoNotDisrupt:
                default: true
                description: Whether a pod with the cluster autoscaler's, Karpenter's
                  or Spot's do-not-disrupt marker holds up its node.
                type: boolean
              respectPDB:
                default: true
                description: When false, a pod whose eviction a PodDisruptionBudget
                  refuses is deleted instead.
                type: boolean
              scope:
                description: |-
                  All (the default) replaces every node that exists when the roll starts. Outdated replaces those made from
                  an older template.
                enum:
                - All
                - Outdated
                type: string
              soak:
                default: 0s
                description: How long a batch's pods must stay Ready before its old
                  nodes go.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration in h, m or s, such as 0s, 90s, 15m or
                    1h30m
                  rule: self.matches('^(0|([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4})$')
              strategy:
                default: Surge
                description: |-
                  Surge adds new nodes before it removes old ones. Reimage replaces the system disks of the same instances,
                  which also works for subscription and attached nodes, and takes each batch out of service meanwhile.
                enum:
                - Surge
                - Reimage
                type: string
              verifyWorkloads:
                default: true
                description: |-
                  Whether a node is drained only if its pods have somewhere to go, and released only once they are Ready again.
                  Set it to false for pods that are tied to their node. It has no effect with drain: ACK.
                type: boolean
            required:
            - nodePoolRef
            type: object
            x-kubernetes-validations:
            - message: set scope or nodeNames, not both
              rule: '!has(self.scope) || !has(self.nodeNames)'
            - message: nodePoolRef cannot be changed; create another NodeRoll
              rule: self.nodePoolRef == oldSelf.nodePoolRef
            - message: strategy cannot be changed; create another NodeRoll
              rule: self.strategy == oldSelf.strategy
            - message: scope cannot be changed; create another NodeRoll
              rule: '(has(self.scope) ? self.scope : ''All'') == (has(oldSelf.scope)
                ? oldSelf.scope : ''All'')'
            - message: nodeNames cannot be changed; create another NodeRoll
              rule: 'has(self.nodeNames) ? has(oldSelf.nodeNames) && self.nodeNames
                == oldSelf.nodeNames : !has(oldSelf.nodeNames)'
            - message: 'ACK''s drain always honours disruption budgets; respectPDB:
                false needs drain: Evict'
              rule: self.drain != 'ACK' || self.respectPDB
          status:
            default:
              observedGeneration: -1
            description: How far the roll has come.
            properties:
              batch:
                default: 0
                description: The number of the latest batch, from 1.
                format: int32
                type: integer
              batches:
                default: 0
                description: How many batches the roll is expected to take.
                format: int32
                type: integer
              blockedNodes:
                default: 0
                description: Nodes whose drain is held up by a pod.
                format: int32
                type: integer
              blockers:
                description: The pods that hold up a drain; the first 10.
                items:
                  description: RollBlocker is a pod that keeps a node from being drained.
                  properties:
                    budget:
                      description: The PodDisruptionBudget that refuses its eviction,
                        as namespace/name. Several are separated by commas.
                      type: string
                    marker:
                      description: The label or annotation with which the pod asks
                        not to be disrupted.
                      type: string
                    node:
                      description: The node's name.
                      type: string
                    pod:
                      description: The pod, as namespace/name.
                      type: string
                    reason:
                      description: What else keeps the pod there, such as an admission
                        webhook's refusal or a finalizer.
                      type: string
                  required:
                  - node
                  - pod
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: Ready (the roll is complete), Reconciling and Stalled
                  (it has failed, or needs a person).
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
              finishedAt:
                description: When it completed or failed.
                format: date-time
                type: string
              observedGeneration:
                description: The generation that this status describes; -1 until the
                  operator has seen the object.
                format: int64
                type: integer
              phase:
                description: Queued, Waiting, Running, Paused, Cancelling, Completed
                  or Failed.
                type: string
              records:
                description: What the operator remembers about the roll.
                properties:
                  resourceID:
                    description: ACK's id of the cluster or pool that they describe.
                    type: string
                  uid:
                    description: The object that they belong to. Under another UID,
                      as after a restore, they are checked before they are used.
                    type: string
                  values:
                    additionalProperties:
                      type: string
                    description: Each record by name, in a format that is the operator's
                      own. The annotation of the same name is its backup.
                    type: object
                type: object
              replacedNodes:
                default: 0
                description: Nodes that have been replaced.
                format: int32
                type: integer
              startedAt:
                description: When the roll chose its nodes.
                format: date-time
                type: string
              totalNodes:
                default: 0
                description: Nodes replaced and still to be replaced.
                format: int32
                type: integer
              unchecked:
                description: 'What the roll could not check in the workload cluster,
                  and why: a right that it lacked, or a batch that ended early.'
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
