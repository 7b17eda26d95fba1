/** Reads and changes the CEL in any policy's manifest, without knowing its fields. */
import { valueAt, withValueAt, type Json, type Path } from '#base';
import type { AnyPolicyManifest } from '#k8s/api';
import { targetOf } from './registry.js';
import type { ExpressionPlace, RoleSpec } from './shared/roles.js';

export interface ManifestExpression extends ExpressionPlace {
  /** As the manifest names it. An expression with no name is called by its place, such as `validations[0]`. */
  readonly name: string;
  readonly cel: string;
  /** From the manifest's root to the CEL. */
  readonly path: Path;
  readonly idleCel?: RoleSpec['idleCel'];
}

/** In the order that the server runs them. */
export function expressionsIn(manifest: AnyPolicyManifest): ManifestExpression[] {
  const { roles } = targetOf(manifest);
  const found = roles.flatMap((spec) => {
    const items = valueAt(manifest as unknown as Json, ['spec', spec.list]);
    return (Array.isArray(items) ? items : []).flatMap((item, index) => {
      const [cel, given] = [valueAt(item, spec.field), spec.nameField && valueAt(item, [spec.nameField])];
      const name = typeof given === 'string' ? given : `${spec.list}[${index}]`;
      return typeof cel === 'string' && cel !== ''
        ? {
            role: spec.role,
            index,
            name,
            cel,
            path: pathOf(spec, index),
            ...(spec.idleCel && { idleCel: spec.idleCel }),
          }
        : [];
    });
  });
  // The two forms of a step share a role, and can alternate in their list.
  const rank = ({ role }: ExpressionPlace): number => roles.findIndex((spec) => spec.role === role);
  return found.sort((a, b) => rank(a) - rank(b) || a.index - b.index);
}

/** A copy of the manifest with other CEL in one place. */
export function withExpression<P extends AnyPolicyManifest>(
  manifest: P,
  { role, index }: ExpressionPlace,
  cel: string,
): P {
  const json = manifest as unknown as Json;
  const paths = targetOf(manifest).roles.flatMap((spec) => (spec.role === role ? [pathOf(spec, index)] : []));
  return withValueAt(json, paths.find((path) => valueAt(json, path) !== undefined) ?? paths[0]!, cel) as unknown as P;
}

/** The expression that a path from the manifest's root leads into. For a validation that is its rule. */
export function placeOfPath(manifest: AnyPolicyManifest, [, list, index]: Path): ExpressionPlace | undefined {
  const spec = targetOf(manifest).roles.find((each) => each.list === list);
  return spec && typeof index === 'number' ? { role: spec.role, index } : undefined;
}

function pathOf({ list, field }: RoleSpec, index: number): Path {
  return ['spec', list, index, ...field];
}
