apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: workloadlimits.platform.example.com }
spec:
  group: platform.example.com
  scope: Cluster
  names: { kind: WorkloadLimit, plural: workloadlimits }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [maxMemory, maxReplicas]
              properties:
                maxMemory:
                  type: string
                  description: The highest memory limit of one container.
                  pattern: ^[1-9][0-9]{0,3}[MG]i$
                maxReplicas: { type: integer, minimum: 1 }
