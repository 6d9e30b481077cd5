---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: managedclusters.ack.poolkeeper.dev
spec:
  group: ack.poolkeeper.dev
  names:
    categories:
    - poolkeeper
    kind: ManagedCluster
    listKind: ManagedClusterList
    plural: managedclusters
    shortNames:
    - ackmc
    singular: managedcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.currentVersion
      name: Version
      type: string
    - jsonPath: .status.nodeCount
      name: Nodes
      type: integer
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.clusterID
      name: ID
      priority: 1
      type: string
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
        description: 'ManagedCluster is one ACK cluster: its region, credentials and
          control plane.'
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
            description: The cluster as it should be. A cloud field that is not set
              is neither sent nor compared.
            properties:
              allowedNamespaces:
                description: Other namespaces whose pools may join this cluster. They
                  never see its credentials and cannot adopt.
                items:
                  maxLength: 63
                  type: string
                maxItems: 1024
                type: array
                x-kubernetes-list-type: atomic
              clusterID:
                description: Adopts this existing cluster instead of creating one.
                  Once set, it cannot be changed or removed.
                maxLength: 64
                pattern: ^[A-Za-z0-9][A-Za-z0-9_-]*$
                type: string
              credentials:
                description: The identity used for this cluster and its pools. Unset,
                  it is the operator's own.
                properties:
                  externalID:
                    description: The external id that the role's trust policy asks
                      for.
                    maxLength: 1224
                    type: string
                  roleARN:
                    description: A RAM role to assume on top of that identity.
                    maxLength: 256
                    pattern: ^acs:ram::[0-9]+:role/[A-Za-z0-9._-]+$
                    type: string
                  secretRef:
                    description: |-
                      A Secret with the keys ALIBABA_CLOUD_ACCESS_KEY_ID, ALIBABA_CLOUD_ACCESS_KEY_SECRET and, for a
                      temporary key, ALIBABA_CLOUD_SECURITY_TOKEN. Unset, the operator's own identity is used.
                    properties:
                      name:
                        description: Name of the Secret.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: externalID needs roleARN
                  rule: '!has(self.externalID) || has(self.roleARN)'
              deletionPolicy:
                description: |-
                  What deleting this object does to the cloud resource. Unset, it is Orphan when the resource was
                  adopted by id, and Delete otherwise.
                enum:
                - Delete
                - Orphan
                type: string
              deletionProtection:
                description: Makes ACK refuse to delete the cluster.
                type: boolean
              ignoreFields:
                description: Spec paths, such as scalingGroup.desiredSize, that are
                  sent at creation and not compared afterwards.
                items:
                  maxLength: 512
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              kubeconfig:
                description: Publishes a short-lived kubeconfig for the cluster in
                  a Secret, and keeps it renewed.
                properties:
                  argoCDSecretName:
                    description: Name of a second Secret in Argo CD's cluster format.
                      Unset, none is published.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  endpoint:
                    description: The address to use. Unset, it is the public one if
                      the cluster has one, else the private one.
                    enum:
                    - Private
                    - Public
                    type: string
                  lifetimeMinutes:
                    description: How long each certificate lasts, in minutes. It is
                      renewed at half life. The default is 480.
                    format: int32
                    maximum: 4320
                    minimum: 15
                    type: integer
                  secretName:
                    description: Name of the Secret, which Flux and Cluster API can
                      read. The default is the object's name plus -kubeconfig.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                type: object
              kubernetesVersion:
                description: |-
                  The lowest acceptable version of the control plane, in quotes: "1.34" means any 1.34 patch or later.
                  A cluster that is ahead is never downgraded.
                maxLength: 64
                pattern: ^v?[0-9]{1,4}\.[0-9]{1,4}(\.[0-9]{1,4}(-[0-9A-Za-z.]+)?)?$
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
                description: The cluster's name in ACK. Unset, it is the object's
                  name at creation and unmanaged afterwards.
                maxLength: 63
                type: string
              regionID:
                description: The Alibaba Cloud region, such as cn-hangzhou. It cannot
                  be changed.
                maxLength: 63
                pattern: ^[a-z][a-z0-9]*(-[a-z0-9]+)+$
                type: string
            required:
            - regionID
            type: object
            x-kubernetes-validations:
            - message: clusterID cannot be changed or removed; declare the other cluster
                in a new object
              rule: '!has(oldSelf.clusterID) || (has(self.clusterID) && self.clusterID
                == oldSelf.clusterID)'
            - message: regionID cannot be changed; declare a new object for the other
                region
              rule: self.regionID == oldSelf.regionID
          status:
            default:
              observedGeneration: -1
            description: The cluster as it was last read.
            properties:
              clusterID:
                description: ACK's id of the cluster.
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
              currentVersion:
                description: The version that the control plane runs.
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
              nodeCount:
                description: The number of nodes in all pools.
                format: int32
                type: integer
              observedGeneration:
                description: The generation that this status describes; -1 until the
                  operator has seen the object.
                format: int64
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
