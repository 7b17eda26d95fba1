/** The functions and type names that each release accepts. */
import { isAtLeast, type KubernetesVersion } from '#k8s/api';
import type { CelEnvironment } from './environment.js';
import type { CelFunction, CelLibrary, Overload } from './library.js';
import { STANDARD_LIBRARIES } from './standard/index.js';
import type { CelType } from './types.js';

export interface Declarations {
  readonly functions: ReadonlyMap<string, CelFunction>;
  readonly types: ReadonlyMap<string, CelType>;
}

const gathered = new WeakMap<CelEnvironment['libraries'], Partial<Record<KubernetesVersion, Declarations>>>();

export function declarationsFor({ kubernetes, libraries }: CelEnvironment): Declarations {
  if (!gathered.has(libraries)) gathered.set(libraries, {});
  return (gathered.get(libraries)![kubernetes] ??= gather(kubernetes, libraries));
}

function gather(kubernetes: KubernetesVersion, libraries: CelEnvironment['libraries']): Declarations {
  const isAccepted = ({
    since = kubernetes,
    until = kubernetes,
  }: Pick<CelLibrary, 'since'> & Pick<Overload, 'until'>): boolean =>
    since !== 'next' && isAtLeast(kubernetes, since) && isAtLeast(until, kubernetes);
  const functions = new Map<string, CelFunction>();
  const types = new Map<string, CelType>();
  const all: readonly CelLibrary[] = [...STANDARD_LIBRARIES, ...libraries];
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
