# Objects as people write them. Each is created, and then updated if it has an `update`: a merge patch on what is here.
# `since` leaves an object out on earlier releases, which drop or lack what it is about.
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
PersistentVolumeClaim ref:
  object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: ref}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSourceRef: {kind: PersistentVolumeClaim, name: o}}}
PersistentVolumeClaim source:
  object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: source}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: o}}}
PersistentVolumeClaim foreign-source:
  object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: foreign-source}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSource: {apiGroup: example.com, kind: Seed, name: o}}}
Pod label-keys:
  since: '1.34'
  object: {apiVersion: v1, kind: Pod, metadata: {name: label-keys, labels: {app: a, rev: '1', t: x}}, spec: {containers: [{name: a, image: a}], topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: a}}, matchLabelKeys: [rev, none]}], affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: z, labelSelector: {}, matchLabelKeys: [rev, none], mismatchLabelKeys: [t]}]}, podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: z, labelSelector: {matchLabels: {app: a}}, matchLabelKeys: [rev]}}]}}}}
Pod apparmor-annotations:
  object: {apiVersion: v1, kind: Pod, metadata: {name: apparmor-annotations, annotations: {container.apparmor.security.beta.kubernetes.io/a: unconfined, container.apparmor.security.beta.kubernetes.io/b: localhost/p, container.apparmor.security.beta.kubernetes.io/c: runtime/default}}, spec: {containers: [{name: a, image: a}, {name: b, image: a}], initContainers: [{name: c, image: a}]}}
Pod gated:
  object: {apiVersion: v1, kind: Pod, metadata: {name: gated}, spec: {schedulingGates: [{name: g}], containers: [{name: a, image: 'Reg.example.com:5000/a', resources: {limits: {cpu: 1}}}]}}
Pod pod-limits:
  since: '1.34'
  object: {apiVersion: v1, kind: Pod, metadata: {name: pod-limits}, spec: {resources: {limits: {cpu: 2, memory: 1Gi}}, containers: [{name: a, image: a, resources: {requests: {cpu: 100m}}}, {name: b, image: a, resources: {limits: {cpu: 200m}}}], initContainers: [{name: i, image: a, resources: {requests: {cpu: 250m}}}, {name: s, image: a, restartPolicy: Always, resources: {requests: {cpu: 50m}}}]}}
Pod pod-guaranteed:
  since: '1.34'
  object: {apiVersion: v1, kind: Pod, metadata: {name: pod-guaranteed}, spec: {resources: {limits: {cpu: 2, memory: 1Gi}}, containers: [{name: a, image: a}]}}
Node new:
  object: {apiVersion: v1, kind: Node, metadata: {name: new}, spec: {taints: [{key: a, effect: NoSchedule}], podCIDR: 10.1.0.0/24}, status: {capacity: {cpu: 2}}}
Node ranges:
  object: {apiVersion: v1, kind: Node, metadata: {name: ranges}, spec: {podCIDRs: [10.1.0.0/24]}}
ServiceAccount refs:
  object: {apiVersion: v1, kind: ServiceAccount, metadata: {name: refs}, secrets: [{name: a, namespace: b, kind: Secret}]}
EndpointSlice topology:
  object: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: topology}, addressType: IPv4, endpoints: [{addresses: [10.1.0.1], deprecatedTopology: {a: b}}]}
CSIDriver:
  object: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: d.example.com}, spec: {}}
CustomResourceDefinition:
  object: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gizmos.example.org}, spec: {group: example.org, scope: Cluster, names: {kind: Gizmo, plural: gizmos}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
FlowSchema:
  object: {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, metadata: {name: f}, spec: {priorityLevelConfiguration: {name: x}}}
PriorityLevelConfiguration:
  object: {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, metadata: {name: f}, spec: {type: Limited, limited: {limitResponse: {type: Queue, queuing: {}}}}}
ResourceClaim:
  since: '1.34'
  object: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: c}, spec: {devices: {requests: [{name: a, exactly: {deviceClassName: g}}, {name: b, firstAvailable: [{name: c, deviceClassName: g}]}]}}}
DeviceClass:
  since: '1.34'
  object: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: c}, spec: {}}
HorizontalPodAutoscaler first-version:
  object: {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: first-version}, spec: {maxReplicas: 3, scaleTargetRef: {kind: Deployment, name: a, apiVersion: apps/v1}}}
Deployment owners:
  object: {apiVersion: apps/v1, kind: Deployment, metadata: {name: owners, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: a, uid: u}, {apiVersion: v1, kind: ConfigMap, name: a, uid: u}]}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {hostNetwork: true, serviceAccount: old, serviceAccountName: new, containers: [{name: a, image: a, ports: [{containerPort: 80}]}]}}}}
Lease:
  object: {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: r}, spec: {renewTime: '2025-01-01T02:00:00.000000+02:00'}}
Secret wrapped:
  object: {apiVersion: v1, kind: Secret, metadata: {name: wrapped}, data: {a: "YWJj\nZGVm\n"}}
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
