/** A type's name in OpenAPI is `io.k8s.api.core.v1.Pod`, and in Go `k8s.io/api/core/v1.Pod`. */
export function goName(id) {
  const parts = id.split('.');
  return `k8s.io/${parts.slice(2, -1).join('/')}.${parts.at(-1)}`;
}

export function schemaId(name) {
  return `io.k8s.${name.slice('k8s.io/'.length).replaceAll('/', '.')}`;
}
