/** Every reason for which TypeScript is refused, with what to write instead. */
import type { DiagnosticId } from '#base';
import type { KubernetesVersion } from '#k8s/api';

export interface Refusal {
  readonly id: DiagnosticId;
  readonly message: string;
  readonly help: string;
}

const OUTSIDE = 'if it does not depend on the request, compute it outside the function, where any code can run';

export const refusals = {
  unsupported: (what: string, help = OUTSIDE): Refusal => ({
    id: 'unsupported',
    message: `${what} has no equivalent in CEL`,
    help,
  }),
  bitwise: (): Refusal =>
    refusals.unsupported(
      'a bit operator whose mask or shift depends on the request',
      'make it a constant: `(mode & 0o077) === 0`',
    ),
  mutation: (what: string, help: string): Refusal => ({
    id: 'mutation',
    message: `${what}, and a rule cannot change anything`,
    help,
  }),
  notLocal: (name: string): Refusal => ({
    id: 'mutation',
    message: `\`${name}\` is no \`let\` of this rule, and a rule can change only its own variables`,
    help: `copy it to a variable of the rule, and change that: \`let own = ${name};\``,
  }),
  notOwned: (what: string): Refusal => ({
    id: 'mutation',
    message: `${what} changes a value that may belong to the request or to a captured variable`,
    help: 'change a copy that is held in a variable of its own: `const copy = [...xs]` or `const copy = { ...labels }`',
  }),
  nestedChange: (): Refusal => ({
    id: 'mutation',
    message: 'this changes an array inside an object or a `Map`, and only one that a variable holds can be changed',
    help: 'in place of grouping, pick a group where you need it: `xs.filter((x) => x.key === key)`. For the keys, use `new Set(xs.map((x) => x.key))`',
  }),
  shared: (name: string): Refusal => ({
    id: 'mutation',
    message: `\`${name}\` is changed after it was stored or passed on, and the change would not be seen there`,
    help: `finish building it first, or pass on a copy: \`[...${name}]\``,
  }),
  changedWhileRead: (name: string): Refusal => ({
    id: 'mutation',
    message: `\`${name}\` is changed while the code around this goes through it`,
    help: `go through a copy: \`[...${name}]\``,
  }),
  writeInCallback: (name: string): Refusal => ({
    id: 'mutation',
    message: `this changes \`${name}\` in a place where CEL keeps no order, such as the callback of \`map\``,
    help: 'change it in a `for…of` loop or in `forEach`',
  }),
  outlived: (name: string): Refusal => ({
    id: 'mutation',
    message: `\`${name}\` changes, and is used by a function that outlives it`,
    help: `keep its last value in a \`const\`, and use that in the function`,
  }),
  noFold: (name: string): Refusal => ({
    id: 'no-fold',
    message: `each round of this loop works out \`${name}\` from its last value, in a way that CEL has no form for`,
    help: 'a loop can count, add up, keep a largest or smallest value, set a flag, pick an element, and add to a text, array, `Set` or `Map`. So gather with `push`, and work on that array after the loop',
  }),
  unorderedKeys: (): Refusal => ({
    id: 'no-fold',
    message: 'this loop reads what it has gathered from earlier keys, and in CEL the keys of a map have no order',
    help: 'gather in the loop, and test after it: `if (new Set(values).size < values.length) …`',
  }),
  endlessLoop: (): Refusal => ({
    id: 'no-fold',
    message: 'how often this loop runs depends on the request, and CEL can only loop over a list',
    help: 'loop with `for (const x of xs)` or `for (let i = 0; i < xs.length; i++)`, and leave early with `break`',
  }),
  notInObject: (): Refusal => ({
    id: 'mutation',
    message: 'this changes something that is no part of `object`, and a step can change nothing else',
    help: 'change a copy, and copy each level that you change: `{ ...params.labels }`, `[...defaults]`',
  }),
  recursion: (name: string): Refusal => ({
    id: 'recursion',
    message: `\`${name}\` calls itself, and CEL has no recursion`,
    help: 'write out the levels that you need, or pass a depth that is a constant and stop when it reaches 0',
  }),
  clock: (what: string): Refusal => ({
    id: 'clock',
    message: `\`${what}\` needs a clock, and CEL has none`,
    help: 'compare the times that the request holds, with `timestamp()` and `duration()` from vapc',
  }),
  random: (): Refusal => ({
    id: 'random',
    message: 'a rule has to give the same answer each time, so it cannot use random numbers',
    help: 'decide by something in the request, such as a label',
  }),
  io: (what: string): Refusal => ({
    id: 'io',
    message: `\`${what}\` belongs to the machine that runs the build, but a rule runs in the API server`,
    help: 'use it outside the function, and keep the result in a `const`',
  }),
  asynchronous: (): Refusal => ({
    id: 'io',
    message: 'a rule cannot wait for anything',
    help: 'wait outside the function, at the top of the module, and keep the result in a `const`',
  }),
  identity: (what: string): Refusal => ({
    id: 'identity',
    message: `${what} compares objects and arrays by identity, so two that hold the same are still different`,
    help: 'to compare what they hold, use `equal(a, b)` from vapc',
  }),
  changedCapture: (name: string): Refusal => ({
    id: 'changed-capture',
    message: `\`${name}\` was changed after \`policy()\` was called, so it is unclear which value the rule means`,
    help: 'finish building it before you call `policy()`, or give each policy a `const` of its own',
  }),
  undeclared: (name: string): Refusal => ({
    id: 'undeclared',
    message: `\`${name}\` is not defined here`,
    help: 'declare it before this line',
  }),
  hoisted: (name: string): Refusal => ({
    id: 'undeclared',
    message: `\`${name}\` is read before its declaration, or outside the block in which it gets its value`,
    help: 'declare it with `const` before this line, and choose its value with `?:`',
  }),
  unknownThis: (): Refusal => ({
    id: 'unsupported',
    message: 'what `this` is here cannot be seen from the function',
    help: 'keep it in a variable outside the function (`const self = this`), or use a method',
  }),
  argumentsObject: (): Refusal => refusals.unsupported('`arguments`', 'use a rest parameter: `(...args)`'),
  notPlainData: (name: string, what: string): Refusal => ({
    id: 'unsupported',
    message: `\`${name}\` is ${what}, and a rule can use only plain data`,
    help: 'outside the function, copy what the rule needs into a plain object, array, `Set` or `Map`',
  }),
  patched: (name: string): Refusal => ({
    id: 'unsupported',
    message: `some code has changed \`${name}\`, so JavaScript no longer behaves as the CEL would`,
    help: 'write a function of your own instead, or remove the package that changes it',
  }),
  iterator: (): Refusal =>
    refusals.unsupported('this use of an iterator', 'make an array of it first: `[...xs.values()]`'),
  notInContext: (name: string, where: string): Refusal => ({
    id: 'not-in-context',
    message: `the API server gives no \`${name}\` to ${where}`,
    help: "use it in a rule's `check`",
  }),
  version: (what: string, since: KubernetesVersion, target: KubernetesVersion, instead?: string): Refusal => ({
    id: 'kubernetes-version',
    message: `${what} needs Kubernetes ${since}, and the target is ${target}`,
    help: `if every cluster has ${since} or later, pass \`--kubernetes ${since}\`${instead ? `; otherwise ${instead}` : ''}`,
  }),
  partOfMatch: (): Refusal => ({
    id: 'regex',
    message: 'CEL cannot give this part of this match',
    help: 'read the first match, of a pattern without the flag `m` whose repeated parts cannot be empty: `text.match(/a+/)?.index`',
  }),
  unclearGroup: (group: string): Refusal => ({
    id: 'regex',
    message: `CEL has no groups, and no other way was found to tell where \`${group}\` starts and ends`,
    help: 'repeat inside the group and not around it, and end it at a character that it cannot hold: `text.match(/^([^:]+):(.+)$/)?.[1]`',
  }),
  unclearSeparator: (): Refusal =>
    refusals.regex(
      '`split` or global `replace` by a pattern that can match nothing, or that has `^`, `$`, `\\b` or a look-around',
      'match at least one character, wherever it stands: `text.split(/[\\s,]+/)`',
    ),
  placeholder: (): Refusal =>
    refusals.unsupported(
      'a replacement in which `$` may stand for a part of the text',
      "pass a function that returns it: `text.replace('a', () => other)`",
    ),
  conversion: (what: string, to: string, help: string): Refusal => ({
    id: 'conversion',
    message: `this turns ${what} into ${to}, which CEL cannot do as JavaScript does`,
    help,
  }),
  notConstant: (what: string, help: string): Refusal => ({
    id: 'not-constant',
    message: `${what} has to be known when the policy is built, but it depends on the request`,
    help,
  }),
  noValue: (what: string, help: string): Refusal => ({ id: 'no-value', message: `CEL has no value for ${what}`, help }),
  regex: (what: string, help: string): Refusal => ({
    id: 'regex',
    message: `the API server's regular expressions (RE2) have no ${what}`,
    help,
  }),
  dynamicRegex: (): Refusal =>
    refusals.notConstant(
      'a regular expression',
      'write the pattern in RE2 syntax, and use `matchesRe2` from vapc: `matchesRe2(text, pattern)`',
    ),
  url: (): Refusal => ({
    id: 'unsupported',
    message:
      '`new URL` rewrites hosts and paths in ways that CEL cannot, and no test has shown that this text is left as it is',
    help: "use `url` from vapc, which reads a URL as the API server does: `isURL(text) && url(text).getHostname() === 'example.com'`",
  }),
  keepsState: (name: string): Refusal => ({
    id: 'mutation',
    message: `\`${name}\` keeps state between calls, so one call at build time cannot stand for every call`,
    help: 'call it outside the function, and keep the result in a `const`',
  }),
  tooSlow: (name: string, seconds: number): Refusal => ({
    id: 'too-large',
    message: `\`${name}\` was run at build time, and did not end within ${seconds} seconds`,
    help: 'call it outside the function, and keep the result in a `const`',
  }),
  alwaysThrows: (cause: string): Refusal => ({
    id: 'always-throws',
    message: `this fails for every request: ${cause}`,
    help: 'correct the value, or test for it first',
  }),
  invalidConstant: (cause: string): Refusal => ({
    ...refusals.alwaysThrows(cause),
    message: `this fails for every request that gets here: ${cause}`,
  }),
  tooDeep: (levels: number): Refusal => ({
    id: 'too-large',
    message: `these helpers call each other more than ${levels} levels deep`,
    help: 'call the helper that does the work directly',
  }),
  tooLarge: (): Refusal => ({
    id: 'too-large',
    message: 'with its helpers inlined, this function is too large for the API server',
    help: 'split it into several rules, or loop over data where it now repeats code',
  }),
};
