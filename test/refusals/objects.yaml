# Valid objects that use most of what the rules of validation look at. The generator edits them.
apiVersion: apps/v1
kind: Deployment
metadata: { name: api, labels: { app: api }, annotations: { example.test/owner: shop } }
spec:
  replicas: 2
  minReadySeconds: 5
  progressDeadlineSeconds: 300
  selector:
    matchLabels: { app: api }
    matchExpressions: [{ key: tier, operator: In, values: [back, middle] }]
  strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }
  template:
    metadata: { labels: { app: api, tier: back }, annotations: { example.test/scrape: "true" } }
    spec:
      serviceAccountName: api
      hostNetwork: false
      nodeSelector: { kubernetes.io/os: linux }
      securityContext:
        runAsUser: 1000
        fsGroup: 2000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
        sysctls: [{ name: net.core.somaxconn, value: "1024" }]
      initContainers:
        - {
            name: prepare,
            image: "example.test/tools",
            command: [prepare],
            volumeMounts: [{ name: work, mountPath: /work }],
          }
        - {
            name: proxy,
            image: "example.test/proxy:3",
            restartPolicy: Always,
            startupProbe: { tcpSocket: { port: 15000 } },
          }
      containers:
        - name: api
          image: example.test/api:1.4
          ports: [{ name: http, containerPort: 8080 }, { name: stats, containerPort: 8125, protocol: UDP }]
          env:
            - { name: MODE, value: calm }
            - { name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: HEAP, valueFrom: { resourceFieldRef: { resource: limits.memory, divisor: 1Mi } } }
            - { name: LOGIN, valueFrom: { secretKeyRef: { name: login, key: username } } }
          envFrom: [{ configMapRef: { name: settings }, prefix: APP_ }]
          resources: { requests: { cpu: 500m, memory: 256Mi }, limits: { cpu: 1000m, memory: 0.5Gi } }
          livenessProbe:
            { httpGet: { path: /live, port: http, httpHeaders: [{ name: X-Probe, value: live }] }, periodSeconds: 20 }
          readinessProbe: { grpc: { port: 9090 }, initialDelaySeconds: 0 }
          lifecycle: { preStop: { exec: { command: [drain] } } }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          volumeMounts:
            - { name: work, mountPath: /work, readOnly: false }
            - { name: settings, mountPath: /etc/api, subPath: api }
      volumes:
        - { name: work, emptyDir: { sizeLimit: 1Gi } }
        - { name: settings, configMap: { name: settings, items: [{ key: mode, path: api/mode, mode: 256 }] } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: worker }
spec:
  selector: { matchLabels: { app: worker } }
  strategy: { type: Recreate }
  template:
    metadata: { labels: { app: worker }, creationTimestamp: null }
    spec:
      dnsPolicy: None
      dnsConfig: { nameservers: [192.0.2.53], options: [{ name: ndots, value: "2" }] }
      hostAliases: [{ ip: 192.0.2.7, hostnames: [queue.example.test] }]
      tolerations:
        - { key: dedicated, operator: Equal, value: batch, effect: NoSchedule }
        - { key: example.test/slow, operator: Exists, effect: NoExecute, tolerationSeconds: 60 }
      topologySpreadConstraints:
        - {
            maxSkew: 1,
            topologyKey: zone,
            whenUnsatisfiable: DoNotSchedule,
            labelSelector: { matchLabels: { app: worker } },
          }
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{ matchExpressions: [{ key: pool, operator: NotIn, values: [spot] }] }]
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {
                weight: 50,
                podAffinityTerm:
                  { topologyKey: kubernetes.io/hostname, labelSelector: { matchLabels: { app: worker } } },
              }
      containers:
        - name: worker
          image: example.test/worker:latest
          resources: { limits: { example.test/gpu: 1 }, requests: { example.test/gpu: 1 } }
          volumeMounts: [{ name: identity, mountPath: /identity }, { name: scratch, mountPath: /scratch }]
      volumes:
        - name: identity
          projected:
            sources:
              - serviceAccountToken: { path: token, audience: queue }
              - secret: { name: login, items: [{ key: password, path: password }] }
              - downwardAPI: { items: [{ path: labels, fieldRef: { fieldPath: metadata.labels } }] }
        - name: scratch
          ephemeral:
            {
              volumeClaimTemplate:
                { spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 2Gi } } } },
            }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: ledger }
spec:
  serviceName: ledger
  replicas: 3
  revisionHistoryLimit: 5
  selector: { matchLabels: { app: ledger } }
  persistentVolumeClaimRetentionPolicy: { whenScaled: Delete }
  updateStrategy: { type: RollingUpdate, rollingUpdate: { partition: 1 } }
  template:
    metadata: { labels: { app: ledger } }
    spec:
      containers: [{ name: ledger, image: "example.test/ledger:7", volumeMounts: [{ name: data, mountPath: /data }] }]
  volumeClaimTemplates:
    - metadata: { name: data, labels: { app: ledger } }
      spec: { accessModes: [ReadWriteOnce], storageClassName: fast, resources: { requests: { storage: 1024Mi } } }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: agent }
spec:
  selector: { matchLabels: { app: agent } }
  updateStrategy: { rollingUpdate: { maxUnavailable: 20% } }
  template:
    metadata: { labels: { app: agent } }
    spec:
      hostNetwork: true
      hostPID: true
      containers:
        - name: agent
          image: example.test/agent:2
          ports: [{ containerPort: 9100, hostPort: 9100 }]
          volumeMounts: [{ name: root, mountPath: /host, mountPropagation: HostToContainer }]
      volumes: [{ name: root, hostPath: { path: / } }, { name: login, secret: { secretName: login, defaultMode: 288 } }]
---
apiVersion: batch/v1
kind: Job
metadata: { name: import }
spec:
  activeDeadlineSeconds: 900
  podFailurePolicy: { rules: [{ action: FailJob, onExitCodes: { operator: In, values: [42] } }] }
  template:
    metadata: { labels: { app: import } }
    spec:
      restartPolicy: Never
      tolerations: [{ key: batch, operator: Exists }]
      containers:
        - name: import
          image: example.test/import:1
          args: [--all]
          env: [{ name: NODE, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }, { name: EMPTY, value: "" }]
          resources: { limits: { cpu: 0.5 } }
---
apiVersion: batch/v1
kind: Job
metadata: { name: shards }
spec:
  suspend: true
  completionMode: Indexed
  completions: 4
  parallelism: 2
  template:
    spec:
      {
        restartPolicy: OnFailure,
        nodeSelector: { pool: batch },
        containers: [{ name: shard, image: "example.test/shard:1" }],
      }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: report }
spec:
  schedule: "15 3 * jan-jun 1-5"
  timeZone: Europe/Paris
  concurrencyPolicy: Replace
  startingDeadlineSeconds: 120
  jobTemplate:
    spec:
      backoffLimit: 1
      template: { spec: { restartPolicy: Never, containers: [{ name: report, image: "example.test/report:1" }] } }
---
apiVersion: v1
kind: Pod
metadata: { name: shell, labels: { app: shell } }
spec:
  activeDeadlineSeconds: 3600
  tolerations: [{ key: debug, operator: Exists }]
  containers: [{ name: shell, image: "example.test/tools:1", stdin: true, resources: { limits: { memory: 64Mi } } }]
---
apiVersion: v1
kind: Service
metadata: { name: api }
spec:
  selector: { app: api }
  ports: [{ name: http, port: 80, targetPort: http, appProtocol: http }, { name: stats, port: 8125, protocol: UDP }]
---
apiVersion: v1
kind: Service
metadata: { name: ledger }
spec: { clusterIP: None, publishNotReadyAddresses: true, selector: { app: ledger } }
---
apiVersion: v1
kind: Service
metadata: { name: front }
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  loadBalancerClass: example.test/edge
  loadBalancerSourceRanges: [192.0.2.0/24]
  sessionAffinity: ClientIP
  ports: [{ port: 443, targetPort: 8443 }]
---
apiVersion: v1
kind: Service
metadata: { name: mail }
spec: { type: ExternalName, externalName: mail.example.test }
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: legacy }
addressType: IPv4
endpoints: [{ addresses: [192.0.2.10] }]
ports: [{ name: sql, port: 5432 }]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: shop }
spec:
  ingressClassName: edge
  tls: [{ hosts: ["*.example.test"], secretName: shop-tls }]
  rules:
    - host: shop.example.test
      http:
        paths:
          - { path: /api, pathType: Prefix, backend: { service: { name: api, port: { name: http } } } }
          - { pathType: ImplementationSpecific, backend: { service: { name: front, port: { number: 443 } } } }
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: { name: edge }
spec: { controller: example.test/edge, parameters: { apiGroup: example.test, kind: Edge, name: main } }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: api }
spec:
  podSelector: { matchLabels: { app: api } }
  ingress:
    [{ from: [{ namespaceSelector: {}, podSelector: { matchLabels: { app: front } } }], ports: [{ port: http }] }]
  egress: [{ to: [{ ipBlock: { cidr: 10.0.0.0/8, except: [10.1.0.0/16] } }], ports: [{ port: 5000, endPort: 5010 }] }]
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings }
data: { mode: calm, empty: "" }
binaryData: { logo.png: aGVsbG8= }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: release }
immutable: true
data: { version: "1.4" }
---
apiVersion: v1
kind: Secret
metadata: { name: login }
type: kubernetes.io/basic-auth
stringData: { username: reader, password: example }
---
apiVersion: v1
kind: Secret
metadata: { name: pull }
type: kubernetes.io/dockerconfigjson
immutable: true
data: { .dockerconfigjson: eyJhdXRocyI6e319 }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: api }
automountServiceAccountToken: false
secrets: [{ name: login, namespace: elsewhere }]
imagePullSecrets: [{ name: pull }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: reader }
rules: [{ apiGroups: [""], resources: [configmaps], resourceNames: [settings], verbs: [get] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: reader }
roleRef: { kind: Role, name: reader }
subjects: [{ kind: ServiceAccount, name: api }, { kind: Group, name: auditors }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: metrics-reader }
rules: [{ nonResourceURLs: [/metrics], verbs: [get] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: metrics-reader }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: metrics-reader }
subjects: [{ kind: ServiceAccount, name: agent, namespace: monitoring }]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: uploads }
spec: { accessModes: [ReadWriteOnce], storageClassName: fast, resources: { requests: { storage: 10Gi } } }
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: local-disk }
spec:
  capacity: { storage: 100Gi }
  accessModes: [ReadWriteOnce]
  local: { path: /mnt/disk }
  nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key: disk, operator: Exists }] }] } }
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: fast }
provisioner: disks.example.test
parameters: { type: ssd }
allowVolumeExpansion: true
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: { name: disks.example.test }
spec: { attachRequired: false, fsGroupPolicy: File }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: worker }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: worker }
  minReplicas: 2
  maxReplicas: 9
  metrics:
    - { type: Resource, resource: { name: cpu, target: { type: Utilization, averageUtilization: 60 } } }
    - { type: External, external: { metric: { name: backlog }, target: { type: AverageValue, averageValue: 30 } } }
  behavior: { scaleDown: { stabilizationWindowSeconds: 600, policies: [{ type: Pods, value: 1, periodSeconds: 60 }] } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: api }
spec: { maxUnavailable: 50%, selector: { matchLabels: { app: api } } }
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: urgent }
value: 100000
globalDefault: false
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: { name: sandboxed }
handler: runsc
---
apiVersion: v1
kind: Namespace
metadata: { name: quotas, labels: { team: shop } }
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: compute, namespace: quotas }
spec: { hard: { requests.cpu: "8", pods: "20" }, scopes: [NotTerminating] }
---
apiVersion: v1
kind: LimitRange
metadata: { name: sizes, namespace: quotas }
spec: { limits: [{ type: Container, min: { cpu: 50m }, defaultRequest: { cpu: 100m }, max: { cpu: "2" } }] }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: guard }
webhooks:
  - name: guard.example.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: { service: { name: guard, namespace: guard, path: /check } }
    rules: [{ apiGroups: [nothing.example.test], apiVersions: [v1], operations: [CREATE], resources: [things] }]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: notes.edited.example.test }
spec:
  group: edited.example.test
  scope: Namespaced
  preserveUnknownFields: false
  names: { plural: notes, kind: Note, shortNames: [nt] }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties: { tags: { type: array, items: { type: string, nullable: false, description: "" } } }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: queues.example.test }
spec:
  group: example.test
  scope: Namespaced
  names: { plural: queues, kind: Queue }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-validations: [{ rule: "self.metadata.name.size() < 20" }]
          properties:
            status: { type: object, default: { ready: false }, properties: { ready: { type: boolean } } }
            spec:
              type: object
              required: [engine, region, workers]
              x-kubernetes-validations:
                - { rule: "self.workers.min <= self.workers.max", fieldPath: .workers.min, message: min is above max }
                - {
                    rule: "self.engine != 'memory' || !has(self.storage)",
                    messageExpression: "self.engine + ' has no storage'",
                  }
                - {
                    rule: "has(self.__namespace__) == has(oldSelf.__namespace__)",
                    message: it cannot be added or removed,
                  }
              properties:
                engine: { type: string, enum: [memory, disk], default: disk }
                region:
                  {
                    type: string,
                    maxLength: 12,
                    x-kubernetes-validations: [{ rule: self == oldSelf, message: is fixed }],
                  }
                namespace: { type: string, pattern: '(?i)^[a-z][-a-z0-9]*\z' }
                ratio: { type: number, minimum: 0, maximum: 1, exclusiveMaximum: true }
                batch: { type: integer, multipleOf: 5, default: 10 }
                note: { type: string, nullable: true, minLength: 3 }
                since: { type: string, format: date-time }
                timeout:
                  {
                    type: string,
                    maxLength: 10,
                    x-kubernetes-validations: [{ rule: "duration(self) >= duration('5s')" }],
                  }
                port: { x-kubernetes-int-or-string: true }
                workers:
                  type: object
                  required: [min]
                  properties: { min: { type: integer, minimum: 1 }, max: { type: integer, maximum: 50, default: 8 } }
                storage:
                  type: object
                  oneOf: [{ required: [size] }, { required: [claim-name] }]
                  properties:
                    claim-name: { type: string }
                    size:
                      type: string
                      maxLength: 12
                      x-kubernetes-validations:
                        - {
                            rule: "isQuantity(self) && !quantity(self).isLessThan(quantity(oldSelf))",
                            message: cannot shrink,
                          }
                zones:
                  type: array
                  maxItems: 3
                  x-kubernetes-list-type: set
                  items: { type: string, maxLength: 8 }
                  x-kubernetes-validations: [{ rule: self == oldSelf }]
                limits:
                  type: object
                  maxProperties: 2
                  additionalProperties: { type: integer, minimum: 0 }
                topics:
                  type: array
                  minItems: 1
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  x-kubernetes-validations:
                    - {
                        rule: "self.all(a, self.exists_one(b, a.dead__dash__letter == b.dead__dash__letter))",
                        message: each needs its own,
                      }
                  items:
                    type: object
                    required: [name]
                    properties:
                      name:
                        {
                          type: string,
                          maxLength: 20,
                          x-kubernetes-validations: [{ rule: "self.matches('^[a-z.]+$')" }],
                        }
                      dead-letter: { type: string, maxLength: 20 }
                      partitions: { type: integer, default: 1, x-kubernetes-validations: [{ rule: self >= oldSelf }] }
                template:
                  { type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: example.test/v1
kind: Queue
metadata: { name: orders }
spec:
  region: north
  namespace: Shop
  ratio: 0.5
  note: null
  since: "2026-01-02T03:04:05Z"
  timeout: 30s
  port: amqp
  workers: { min: 2, max: 6 }
  storage: { size: 10Gi }
  zones: [a, b]
  limits: { daily: 100 }
  topics: [{ name: orders.new, dead-letter: lost, partitions: 4 }, { name: orders.paid, dead-letter: unpaid }]
  template: { apiVersion: v1, kind: ConfigMap, data: { free: form } }
---
apiVersion: example.test/v1
kind: Queue
metadata: { name: mails }
spec: { engine: memory, region: south, batch: 25, workers: { min: 1 }, topics: [{ name: mails, dead-letter: bounced }] }
