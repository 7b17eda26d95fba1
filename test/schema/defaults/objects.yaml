# Objects as people write them. Each is created, and then updated if it has an `update`: a merge patch on what is here.
pod:
  object:
    apiVersion: v1
    kind: Pod
    metadata: { generateName: web-, labels: {}, annotations: { note: '' } }
    spec:
      hostNetwork: true
      hostPID: false
      serviceAccount: default
      tolerations: [{ key: node.kubernetes.io/unreachable, operator: Exists }]
      initContainers:
        - { name: init, image: 'localhost:5000/init', resources: { limits: { cpu: 0.5, memory: 1.5Gi } } }
      containers:
        - name: app
          image: app:1.0
          args: []
          ports: [{ containerPort: 80 }]
          env:
            - { name: EMPTY, value: '' }
            - { name: NODE, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
            - { name: CPU, valueFrom: { resourceFieldRef: { resource: limits.cpu } } }
          resources: { limits: { cpu: 2, memory: 1024Mi }, requests: { cpu: '0.0001' } }
          securityContext: { privileged: false, runAsUser: 0, capabilities: {} }
          livenessProbe: { httpGet: { port: 80 }, periodSeconds: 0 }
          readinessProbe: { grpc: { port: 81 } }
        - { name: pinned, image: 'app@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef' }
        - { name: latest, image: 'app:latest' }
        - { name: unparsed, image: App }
      volumes:
        - { name: scratch }
        - { name: sized, emptyDir: { sizeLimit: 1000M } }
        - { name: host, hostPath: { path: /tmp } }
        - { name: settings, configMap: { name: settings } }
        - { name: keys, secret: { secretName: keys } }
        - { name: token, projected: { sources: [{ serviceAccountToken: { path: token } }] } }
        - { name: nothing, projected: {} }
        - { name: disk, azureDisk: { diskName: d, diskURI: 'https://example.com/d' } }
    status: { phase: Running }
guaranteed pod:
  object:
    apiVersion: v1
    kind: Pod
    metadata: { name: guaranteed }
    spec:
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      containers: [{ name: app, image: app:1, resources: { limits: { cpu: 1, memory: 1Gi } } }]
  update: { spec: { activeDeadlineSeconds: 5 }, status: { phase: Failed } }
deployment:
  object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: { name: web }
    spec:
      selector: &selector { matchLabels: { app: web } }
      template: &template
        metadata: { labels: { app: web } }
        spec: { containers: [{ name: app, image: app, resources: { limits: { cpu: 1 } } }] }
  update: { spec: { replicas: 0 } }
relabelled replica set:
  object: { apiVersion: apps/v1, kind: ReplicaSet, metadata: { name: web }, spec: { selector: *selector, template: *template } }
  update: { metadata: { labels: { team: a } } }
daemon set:
  object: { apiVersion: apps/v1, kind: DaemonSet, metadata: { name: web }, spec: { selector: *selector, template: *template } }
  update: { spec: { template: { spec: { hostPID: true } } } }
stateful set:
  object:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: { name: web }
    spec:
      selector: *selector
      template: *template
      volumeClaimTemplates:
        - { metadata: { name: data }, spec: &claim { accessModes: [ReadWriteOnce], resources: { requests: { storage: 0.5Gi } } } }
replication controller:
  object: { apiVersion: v1, kind: ReplicationController, metadata: { name: web }, spec: { template: *template } }
pod template:
  object: { apiVersion: v1, kind: PodTemplate, metadata: { name: web }, template: *template }
job:
  object:
    apiVersion: batch/v1
    kind: Job
    metadata: { name: once }
    spec: &job { template: { spec: { restartPolicy: Never, containers: [{ name: app, image: app:1 }] } } }
labelled job:
  object:
    apiVersion: batch/v1
    kind: Job
    metadata: { name: labelled }
    spec:
      parallelism: 2
      podFailurePolicy: { rules: [{ action: Ignore, onPodConditions: [{ type: DisruptionTarget }] }] }
      template: { metadata: { labels: { app: once } }, spec: { restartPolicy: Never, containers: [{ name: app, image: app:1 }] } }
cron job:
  object: { apiVersion: batch/v1, kind: CronJob, metadata: { name: nightly }, spec: { schedule: '0 0 * * *', jobTemplate: { spec: *job } } }
autoscaler:
  object:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: { name: web }
    spec: { scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }, maxReplicas: 3, behavior: { scaleUp: { selectPolicy: Min } } }
disruption budget:
  object: { apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: { name: web }, spec: { maxUnavailable: 0, selector: {} } }
service:
  object: { apiVersion: v1, kind: Service, metadata: { name: web }, spec: { selector: { app: web }, ports: [{ port: 80 }] } }
  update: { spec: { sessionAffinity: ClientIP } }
load balancer:
  object:
    apiVersion: v1
    kind: Service
    metadata: { name: public }
    spec: { type: LoadBalancer, externalTrafficPolicy: Local, ports: [{ port: 443, targetPort: https }] }
headless service:
  object: { apiVersion: v1, kind: Service, metadata: { name: headless }, spec: { clusterIP: None } }
external name:
  object: { apiVersion: v1, kind: Service, metadata: { name: away }, spec: { type: ExternalName, externalName: example.com } }
endpoints:
  object: { apiVersion: v1, kind: Endpoints, metadata: { name: away }, subsets: [{ addresses: [{ ip: 192.0.2.1 }], ports: [{ port: 80 }] }] }
endpoint slice:
  object: { apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: { name: away }, addressType: IPv4, ports: [{ port: 80 }] }
filled endpoint slice:
  object: { apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: { name: filled }, addressType: IPv4, endpoints: [{ addresses: [192.0.2.1] }] }
ingress:
  object:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: { name: web }
    spec: { tls: [], rules: [{ http: { paths: [{ path: /, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }] } }] }
ingress class:
  object: { apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: { name: web }, spec: { controller: example.com/web, parameters: { kind: Settings, name: web } } }
network policy:
  object: { apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: { name: web }, spec: { egress: [{ ports: [{ port: 53 }] }, {}] } }
secret:
  object: { apiVersion: v1, kind: Secret, metadata: { name: keys }, data: { old: YQ==, both: YQ==, unset: null }, stringData: { both: é } }
config map:
  object: { apiVersion: v1, kind: ConfigMap, metadata: { name: settings }, data: { unset: null, __proto__: x }, binaryData: {}, unknown: 1 }
  update: { data: { more: '1' } }
namespace:
  object: { apiVersion: v1, kind: Namespace, metadata: { name: team-a } }
  update: { metadata: { labels: { tier: prod } } }
service account:
  object: { apiVersion: v1, kind: ServiceAccount, metadata: { name: robot }, automountServiceAccountToken: false }
role without rules:
  object: { apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: { name: none } }
role:
  object: { apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: { name: reader }, rules: [{ apiGroups: [''], resources: [pods], verbs: [get], resourceNames: [] }] }
cluster role with empty rules:
  object: { apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: { name: none }, rules: [] }
role binding:
  object:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: { name: viewers }
    roleRef: { kind: ClusterRole, name: view }
    subjects: [{ kind: User, name: ada }, { kind: Group, name: ops }, { kind: ServiceAccount, name: robot, apiGroup: '' }]
claim:
  object: { apiVersion: v1, kind: PersistentVolumeClaim, metadata: { name: data }, spec: *claim }
volume:
  object:
    apiVersion: v1
    kind: PersistentVolume
    metadata: { name: data }
    spec: { accessModes: [ReadWriteOnce], capacity: { storage: 1Gi }, hostPath: { path: /data } }
storage class:
  object: { apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: { name: fast }, provisioner: example.com/fast }
priority class:
  object: { apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: { name: low } }
quota:
  object: { apiVersion: v1, kind: ResourceQuota, metadata: { name: small, namespace: kube-public }, spec: { hard: { pods: 1000 } } }
limit range:
  object:
    apiVersion: v1
    kind: LimitRange
    metadata: { name: small, namespace: kube-public }
    spec: { limits: [{ type: Container, max: { cpu: 2 }, min: { memory: 1Mi } }] }
validating webhook:
  object:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: { name: idle }
    webhooks: &webhooks
      - name: idle.example.com
        admissionReviewVersions: [v1]
        sideEffects: None
        clientConfig: { service: { namespace: default, name: idle } }
        rules: [{ apiGroups: [idle.example.com], apiVersions: [v1], resources: [things], operations: [CREATE] }]
mutating webhook:
  object: { apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: { name: idle }, webhooks: *webhooks }
custom resource:
  object:
    apiVersion: example.com/v1
    kind: Widget
    metadata: { name: one, labels: {}, unknown: 1 }
    unknown: 1
    spec:
      size: null
      colour: null
      owner: null
      unknown: 1
      parts: [{ unknown: 1 }, null]
      weights: { a: null, b: 2 }
      values: { anything: { goes: null }, known: { unknown: 1 } }
      manifest: { apiVersion: v1, kind: Thing, metadata: { name: inner }, unknown: 1 }
    status: { phase: Made }
  update: { spec: { size: 4 } }
