/** Tells the code of `vapc/rules` from an author's own, so that `test --mutate` can leave it alone. */
import * as rules from 'vapc/rules';
import { inspectAll, type AnyFunction } from '#language/load';

let scripts: ReadonlySet<string | undefined> | undefined;

/** Each of the library's modules exports a function, which shows V8's id for its script. */
export function isScriptOfRuleLibrary(scriptId: string): boolean {
  const functions = (): AnyFunction[] =>
    Object.values<unknown>(rules).filter((each) => typeof each === 'function') as AnyFunction[];
  scripts ??= new Set(inspectAll(functions()).map(({ location }) => location?.scriptId));
  return scripts.has(scriptId);
}
