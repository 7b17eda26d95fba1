/** The functions and type names that each release accepts. */
import { isAtLeast, type KubernetesVersion } from '../values/kubernetes-version.js';
import { LIBRARIES } from './libraries/index.js';
import type { CelFunction, Overload } from './library.js';
import { STANDARD_LIBRARIES } from './standard/index.js';
import type { Type } from './types.js';

export interface Declarations {
  readonly functions: ReadonlyMap<string, CelFunction>;
  readonly types: ReadonlyMap<string, Type>;
}

const byRelease = new Map<KubernetesVersion, Declarations>();

export function declarationsFor(kubernetes: KubernetesVersion): Declarations {
  if (!byRelease.has(kubernetes)) byRelease.set(kubernetes, gather(kubernetes));
  return byRelease.get(kubernetes)!;
}

function gather(kubernetes: KubernetesVersion): Declarations {
  const isAccepted = ({ since = kubernetes, until = kubernetes }: Pick<Overload, 'since' | 'until'>): boolean =>
    isAtLeast(kubernetes, since) && isAtLeast(until, kubernetes);
  const functions = new Map<string, CelFunction>();
  const types = new Map<string, Type>();
  for (const library of [...STANDARD_LIBRARIES, ...LIBRARIES].filter(isAccepted)) {
    for (const type of library.types ?? []) types.set(type.name, type);
    for (const declared of library.functions) {
      const earlier = functions.get(declared.name);
      const overloads = [...(earlier?.overloads ?? []), ...declared.overloads.filter(isAccepted)];
      if (overloads.length > 0) functions.set(declared.name, { ...earlier, ...declared, overloads });
    }
  }
  return { functions, types };
}
