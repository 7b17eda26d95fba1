/** Knows the values through which code reaches the machine that runs the build. A rule cannot use them. */

const names = new WeakMap<object, string>([
  [process, 'process'],
  [process.env, 'process.env'],
  [console, 'console'],
  [globalThis, 'globalThis'],
]);

/** Records the exports of one of Node's own modules. */
export function markAsHost(module: string, exports: Readonly<Record<string, unknown>>): void {
  for (const [name, value] of Object.entries(exports)) {
    const isObject = typeof value === 'function' || (typeof value === 'object' && value !== null);
    if (isObject && !names.has(value)) names.set(value, name === 'default' ? module : name);
  }
}

export function hostName(value: unknown): string | undefined {
  return names.get(value as object);
}
