/** What authors import from `vapc/k8s`: each built-in kind as a value and a type, and the types inside them. */
export * from '#k8s/kinds';
