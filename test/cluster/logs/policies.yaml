apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: shop-rules}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    namespaceSelector: {matchLabels: {tier: prod}}
    resourceRules:
    - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}
  validations:
  - {expression: "object.spec.template.spec.containers.all(c, c.image.startsWith('ok/'))", message: bad image}
  - {expression: "object.spec.replicas <= int(params.data.most)", messageExpression: "'too many: ' + string(object.spec.replicas)"}
  - {expression: "oldObject == null || object.metadata.?labels.?team == oldObject.metadata.?labels.?team", message: team is fixed}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: shop-rules}
spec: {policyName: shop-rules, validationActions: [Deny], paramRef: {name: limits, namespace: default, parameterNotFoundAction: Deny}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: misc}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [apps, ''], apiVersions: [v1], operations: ['*'], resources: [deployments/scale, secrets, pods/exec, pods, pods/eviction]}
  validations:
  - {expression: "request.?subResource.orValue('') != 'scale' || object.spec.replicas < 5", message: scale}
  - {expression: "request.operation != 'DELETE' || !('keep' in oldObject.metadata.?labels.orValue({}))", message: kept}
  - {expression: "request.resource.resource != 'secrets' || object == null || object.data.all(k, size(object.data[k]) > 30)", messageExpression: "'short: ' + object.data.password"}
  - {expression: "request.?subResource.orValue('') != 'exec' || !('sh' in object.command)", message: no shell}
  - {expression: "request.resource.resource != 'pods' || request.operation != 'CREATE' || has(request.subResource) || object.spec.containers.all(c, c.image.startsWith('ok/'))", message: pod image}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: misc}
spec: {policyName: misc, validationActions: [Deny]}
