apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: { type: integer, default: 3 }
                colour: { type: string }
                owner: { type: string, nullable: true, default: nobody }
                retry: { type: object, default: {}, properties: { times: { type: integer, default: 2 } } }
                parts:
                  type: array
                  items: { type: object, default: { count: 0 }, properties: { count: { type: integer, default: 1 } } }
                weights: { type: object, additionalProperties: { type: integer } }
                values:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties: { known: { type: object } }
                manifest: { type: object, x-kubernetes-embedded-resource: true, properties: { spec: { type: object } } }
            status:
              type: object
              default: {}
              properties: { phase: { type: string, default: New } }
