/** Tells the code of `vapc/rules` from an author's own, so that `test --mutate` can leave it alone. */
import * as rules from 'vapc/rules';
import { inspect } from '#language/load';

let scripts: ReadonlySet<string | undefined> | undefined;

/** Each of the library's modules exports a function, which shows V8's id for its script. */
export function isScriptOfRuleLibrary(scriptId: string): boolean {
  scripts ??= new Set(
    Object.values(rules).flatMap((each) => (typeof each === 'function' ? [inspect(each).location?.scriptId] : [])),
  );
  return scripts.has(scriptId);
}
