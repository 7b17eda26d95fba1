/** The functions and type names that each release accepts. */
import { isAtLeast, type KubernetesVersion } from '#k8s/api';
import type { Environment } from './environment.js';
import type { CelFunction, Library, Overload } from './library.js';
import { STANDARD_LIBRARIES } from './standard/index.js';
import type { Type } from './types.js';

export interface Declarations {
  readonly functions: ReadonlyMap<string, CelFunction>;
  readonly types: ReadonlyMap<string, Type>;
}

const gathered = new WeakMap<Environment['libraries'], Partial<Record<KubernetesVersion, Declarations>>>();

export function declarationsFor({ kubernetes, libraries }: Environment): Declarations {
  if (!gathered.has(libraries)) gathered.set(libraries, {});
  return (gathered.get(libraries)![kubernetes] ??= gather(kubernetes, libraries));
}

function gather(kubernetes: KubernetesVersion, libraries: Environment['libraries']): Declarations {
  const isAccepted = ({
    since = kubernetes,
    until = kubernetes,
  }: Pick<Library, 'since'> & Pick<Overload, 'until'>): boolean =>
    since !== 'next' && isAtLeast(kubernetes, since) && isAtLeast(until, kubernetes);
  const functions = new Map<string, CelFunction>();
  const types = new Map<string, Type>();
  const all: readonly Library[] = [...STANDARD_LIBRARIES, ...libraries];
  for (const library of all.filter(isAccepted)) {
    for (const type of library.types ?? []) types.set(type.name, type);
    for (const declared of library.functions) {
      const earlier = functions.get(declared.name);
      const overloads = [...(earlier?.overloads ?? []), ...declared.overloads.filter(isAccepted)];
      if (overloads.length > 0) functions.set(declared.name, { ...earlier, ...declared, overloads });
    }
  }
  return { functions, types };
}
