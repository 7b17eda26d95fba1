/** Rules about single fields. Each takes the kind as its first argument, so that the editor can complete the path. */
import { can, type JsonMap, type KubernetesObject, type Resource, type Rule } from '../vapc.js';
import { equal } from '../wrappers/equal.js';
import { keysOf, valueUnder, type Path, type ValueAt } from './paths.js';

/** None of `keys` is present below `under`, whatever it holds: `null` counts. A parent that is not a map passes. */
export function ownedKeys<T, P extends Path<T>>(
  _kind: Resource<T>,
  { under, keys, owner }: { under: P; keys: readonly Path<ValueAt<NoInfer<T>, NoInfer<P>>>[]; owner: string },
): Rule<T> {
  const parentKeys = keysOf(under);
  const owned = keys.map((key) => ({
    path: key.startsWith('[') ? `${under}${key}` : `${under}.${key}`,
    keys: keysOf(key),
  }));
  const ownedKeysPresent = (object: T): string[] => {
    const values = valueUnder(object, parentKeys);
    return owned.filter((key) => valueUnder(values, key.keys) !== undefined).map((key) => key.path);
  };
  return {
    check: ({ object }) => ownedKeysPresent(object).length === 0,
    message: ({ object }) => `${ownedKeysPresent(object).join(', ')}: set by ${owner} and cannot be overridden`,
  };
}

/** The field is written out and equals `value`. */
export function pinnedValue<T, P extends Path<T>>(_kind: Resource<T>, path: P, value: NoInfer<ValueAt<T, P>>): Rule<T> {
  const keys = keysOf(path);
  return {
    check: ({ object }) => equal<unknown>(valueUnder(object, keys), value),
    message: `${path} must be ${JSON.stringify(value)}`,
  };
}

/** An update does not set, change or remove the field. */
export function immutableField<T>(_kind: Resource<T>, path: Path<NoInfer<T>>): Rule<T> {
  const keys = keysOf(path);
  return {
    check: ({ object, oldObject }) =>
      oldObject === null || equal(valueUnder(object, keys), valueUnder(oldObject, keys)),
    message: `${path} cannot be changed`,
  };
}

/**
 * Setting, changing or clearing the field needs `verb` on a subresource of this very object. The subresource need not
 * be served: it is a name for RBAC to grant. Unset, `null` and `{}` are the same, and only a change asks the authorizer.
 */
export function gatedField<T extends KubernetesObject>(
  { group, plural }: Resource<T>,
  path: Path<NoInfer<T>>,
  { subresource, verb = 'update' }: { subresource: string; verb?: string },
): Rule<T> {
  const keys = keysOf(path);
  return {
    check: ({ object, oldObject, authorizer }) => {
      const { namespace, name } = object.metadata;
      return (
        equal(valueUnder(object, keys) ?? {}, valueUnder(oldObject, keys) ?? {}) ||
        can(authorizer, verb, { group, resource: plural, subresource, namespace, name })
      );
    },
    message: `changing ${path} needs permission to ${verb} ${plural}/${subresource}`,
    reason: 'Forbidden',
  };
}

/** Whether two maps are deeply equal, ignoring `keys`. Fields that no schema names are compared too. */
export function equalExcept(first: object, second: object, keys: readonly string[]): boolean {
  const [a, b] = [first as JsonMap, second as JsonMap];
  return (
    Object.keys(a).every((key) => keys.includes(key) || equal(a[key], b[key])) &&
    Object.keys(b).every((key) => keys.includes(key) || Object.hasOwn(a, key))
  );
}
