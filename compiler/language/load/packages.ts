/** Knows by which import a package's function came into the project, so that a refusal can name both. */

export interface PackageExport {
  readonly specifier: string;
  readonly name: string;
}

const origins = new WeakMap<object, PackageExport>();

/** Records a package's functions. Those of a CommonJS package are members of its default export. */
export function markAsPackage(specifier: string, exports: Readonly<Record<string, unknown>>): void {
  const members = Object.entries(Object.getOwnPropertyDescriptors(exports['default'] ?? {}));
  for (const [name, value] of [
    ...Object.entries(exports),
    ...members.map(([key, each]) => [key, each.value] as const),
  ]) {
    if (typeof value === 'function' && !origins.has(value as object))
      origins.set(value as object, { specifier, name: name === 'default' ? specifier.split('/').at(-1)! : name });
  }
}

export function packageExportOf(fn: object): PackageExport | undefined {
  return origins.get(fn);
}
