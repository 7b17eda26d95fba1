/** Registers with cel-js the macros that Kubernetes has and cel-js lacks. They run on cel-js's own tree and evaluator. */
import type * as CelJs from '@marcbachmann/cel-js';
import { Regex } from '#k8s/values';
import { entriesOf } from './values.js';

/** What cel-js hands to a macro, for which it publishes no types. */
interface Bindings {
  forkWithVariable(name: string, type: unknown): Bindings;
  setIterValue(value: unknown, evaluator: Evaluator): Bindings;
}
interface Checker {
  check(node: CelJs.ASTNode, bindings: Bindings): unknown;
  getType(name: string): unknown;
}
interface Evaluator extends Pick<Checker, 'getType'> {
  run(node: CelJs.ASTNode, bindings: Bindings): unknown;
}

/** Evaluates one of a macro's arguments, given the values of the macro's variables. */
type Argument = (...variables: unknown[]) => unknown;
type MacroBody = (target: unknown, ...args: Argument[]) => unknown;

export function registerMacros(environment: CelJs.Environment, { Optional }: typeof CelJs): void {
  // cel-js finds a macro by its name and number of arguments. The target's type only keeps signatures apart.
  environment.registerType('MacroTarget', class {});
  const macro = (name: string, variables: number, args: number, body: MacroBody): void => {
    const signature = `MacroTarget.${name}(${Array<string>(variables + args)
      .fill('ast')
      .join()}): dyn`;
    environment.registerFunction(signature, (call: { receiver: CelJs.ASTNode; args: CelJs.ASTNode[] }) =>
      expand(call.receiver, call.args.slice(0, variables), call.args.slice(variables), body),
    );
  };
  const transform = (name: string, collect: (results: [key: unknown, value: unknown][]) => unknown): void => {
    const run: MacroBody = (range, filter, value) =>
      collect(
        pairsOf(range).flatMap((pair) =>
          bool(filter(...pair)) ? [[pair[0], value(...pair)] as const satisfies [unknown, unknown]] : [],
        ),
      );
    macro(name, 2, 1, (range, value) => run(range, () => true, value));
    macro(name, 2, 2, run);
  };

  macro('all', 2, 1, (range, test) => search(range, test, false));
  macro('exists', 2, 1, (range, test) => search(range, test, true));
  for (const name of ['exists_one', 'existsOne']) {
    macro(name, 2, 1, (range, test) => pairsOf(range).filter((pair) => bool(test(...pair))).length === 1);
  }
  transform('transformList', (results) => results.map(([, value]) => value));
  transform('transformMap', mapOf);
  transform('transformMapEntry', (results) => mapOf(results.flatMap(([, entries]) => pairsOf(entries))));
  macro('sortBy', 1, 1, (range, keyOf) => {
    const keyed = (range as unknown[]).map((item) => ({ item, key: keyOf(item) }));
    const less = environment.parse('a.key < b.key');
    return keyed.sort((a, b) => Number(less({ a: b, b: a })) - Number(less({ a, b }))).map(({ item }) => item);
  });
  const ifPresent = (optional: unknown, then: (value: unknown) => unknown): unknown =>
    (optional as CelJs.Optional).hasValue() ? then((optional as CelJs.Optional).value()) : optional;
  macro('optMap', 1, 1, (optional, body) => ifPresent(optional, (value) => Optional.of(body(value))));
  macro('optFlatMap', 1, 1, (optional, body) => ifPresent(optional, body));

  // A macro takes the place of a function. cel-js's own `matches` is JavaScript's, which can take exponential time.
  macro('matches', 0, 1, (text, pattern) => Regex.compile(string(pattern())).test(string(text)));

  environment.registerFunction(`${HAS_FIELD}(ast): bool`, ({ args: [selection] }: { args: CelJs.ASTNode[] }) => {
    const [operand, field] = selection!.args as [CelJs.ASTNode, string];
    return expand(operand, [], [], (value) =>
      (entriesOf(value instanceof Optional ? value.orValue(null) : value) ?? []).some(([key]) => key === field),
    );
  });
}

const HAS_FIELD = 'hasField';

/** cel-js's `has` takes only a path such as `a.b.c`. This gives the text with a macro of ours for others: `has(a[0].b)`. */
export function withGeneralHas(tree: CelJs.ASTNode): string {
  const isPath = (node: CelJs.ASTNode): boolean =>
    node.op === 'id' || ((node.op === '.' || node.op === '.?') && isPath(node.args[0]));
  const starts: number[] = [];
  const visit = (part: unknown): void => {
    if (Array.isArray(part)) return part.forEach(visit);
    if (typeof part !== 'object' || part === null || !('op' in part)) return;
    const node = part as CelJs.ASTNode;
    if (node.op === 'call' && node.args[0] === 'has' && !node.args[1].every(isPath)) starts.push(node.start);
    visit(node.args);
  };
  visit(tree);
  return starts
    .sort((a, b) => b - a)
    .reduce((text, start) => text.slice(0, start) + HAS_FIELD + text.slice(start + 'has'.length), tree.input);
}

function expand(target: CelJs.ASTNode, variables: CelJs.ASTNode[], args: CelJs.ASTNode[], body: MacroBody): object {
  const names = variables.map((variable) => variable.args as string);
  return {
    async: false,
    typeCheck(checker: Checker, _: unknown, outer: Bindings): unknown {
      const dyn = checker.getType('dyn');
      checker.check(target, outer);
      const inner = names.reduce((bindings, name) => bindings.forkWithVariable(name, dyn), outer);
      for (const argument of args) checker.check(argument, inner);
      return dyn;
    },
    evaluate(evaluator: Evaluator, _: unknown, outer: Bindings): unknown {
      const bind = (values: unknown[]): Bindings =>
        names.reduce(
          (bindings, name, i) =>
            bindings.forkWithVariable(name, evaluator.getType('dyn')).setIterValue(values[i], evaluator),
          outer,
        );
      const lazy = args.map(
        (argument): Argument =>
          (...values) =>
            evaluator.run(argument, bind(values)),
      );
      return body(evaluator.run(target, outer), ...lazy);
    },
  };
}

/** `all` and `exists`: an item that gives `decisive` outweighs the errors of the others. */
function search(range: unknown, test: Argument, decisive: boolean): boolean {
  const errors: unknown[] = [];
  for (const pair of pairsOf(range)) {
    try {
      if (bool(test(...pair)) === decisive) return decisive;
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
  return !decisive;
}

function pairsOf(range: unknown): [unknown, unknown][] {
  const pairs = Array.isArray(range) ? range.map((item, i): [unknown, unknown] => [BigInt(i), item]) : entriesOf(range);
  if (pairs === undefined) throw new Error('expected a list or a map');
  return pairs;
}

function mapOf(entries: [unknown, unknown][]): Map<unknown, unknown> {
  const map = new Map(entries);
  if (map.size < entries.length) throw new Error('a key is given twice');
  return map;
}

function bool(value: unknown): boolean {
  if (typeof value !== 'boolean') throw new Error('expected a bool');
  return value;
}

function string(value: unknown): string {
  if (typeof value !== 'string') throw new Error('expected a string');
  return value;
}
