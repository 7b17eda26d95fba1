apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: databases.platform.example.com }
spec:
  group: platform.example.com
  scope: Namespaced
  names: { kind: Database, plural: databases }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [engine, storage]
              properties:
                engine: { type: string, enum: [postgres, mysql] }
                instances: { type: integer, minimum: 1, default: 1 }
                storage:
                  type: string
                  description: The size of each instance's volume, such as `20Gi`.
                  pattern: ^[1-9][0-9]{0,3}[MGT]i$
                backup:
                  type: object
                  required: [destination]
                  properties:
                    destination: { type: string, maxLength: 200, description: The URL of a bucket. }
                    keepDays: { type: integer, default: 7 }
            status:
              type: object
              properties:
                phase: { type: string }
