# The five mutations of pod-mutations.yaml. They are the rules of one policy, so that Kyverno prints each Pod once.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: pod-mutations
  annotations: { pod-policies.kyverno.io/autogen-controllers: none }
spec:
  rules:
    - name: default-labels
      match: { any: [{ resources: { kinds: [Pod] } }] }
      mutate:
        patchStrategicMerge:
          metadata:
            labels:
              example.com/managed-by: platform
              +(example.com/cost-centre): '{{ request.object.metadata.namespace }}'
    - name: default-seccomp
      match: { any: [{ resources: { kinds: [Pod] } }] }
      mutate:
        patchStrategicMerge:
          spec:
            securityContext:
              +(seccompProfile): { type: RuntimeDefault }
    - name: always-pull
      match: { any: [{ resources: { kinds: [Pod] } }] }
      mutate:
        patchStrategicMerge:
          spec:
            containers:
              - (name): '*'
                imagePullPolicy: Always
    - name: log-shipper
      match: { any: [{ resources: { kinds: [Pod] } }] }
      preconditions:
        all:
          - key: log-shipper
            operator: AnyNotIn
            value: '{{ request.object.spec.containers[].name }}'
      mutate:
        patchesJson6902: |-
          - op: add
            path: /spec/containers/-
            value: { name: log-shipper, image: 'registry.example.com/log-shipper:1.4', imagePullPolicy: Always }
    - name: spot-toleration
      match: { any: [{ resources: { kinds: [Pod] } }] }
      mutate:
        patchesJson6902: |-
          - op: add
            path: /spec/tolerations/-
            value: { key: example.com/spot, operator: Exists, effect: NoSchedule }
