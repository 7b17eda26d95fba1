import { policy, resource } from 'vapc';
import { parseJson, renderDiagnostic } from '#base';
import { admissionEnvironment, CelError, compile, LazyVariables, variableType } from '#cel';
import { Captures } from '#language/load';
import { shapesOf } from '#language/check';
import { expressionAt, expressionsOf, loadValidatingCompiler } from '#targets';
import { readFileSync } from 'node:fs';

const { compilePolicy } = await loadValidatingCompiler();

const [string, integer, number, boolean] = ['string', 'integer', 'number', 'boolean'].map((type) => ({ type }));
const arrayOf = (items) => ({ type: 'array', items });
const objectOf = (properties, required = []) => ({ type: 'object', properties, required });
const mapOf = (additionalProperties) => ({ type: 'object', additionalProperties });

const port = objectOf({ name: string, number: integer, open: boolean, hosts: arrayOf(string) }, ['number']);

/** A kind with a field of each sort. The language reference's examples are written against it. */
export const Widget = resource({
  group: 'example.com',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
  scope: 'Namespaced',
  schema: objectOf(
    {
      spec: objectOf(
        {
          name: string,
          count: integer,
          ratio: number,
          on: boolean,
          tags: arrayOf(string),
          sizes: arrayOf(integer),
          ports: arrayOf(port),
          labels: mapOf(string),
          alias: string,
          limit: integer,
          weight: number,
          paused: boolean,
          extras: arrayOf(string),
          note: { ...string, nullable: true },
          owner: objectOf({ team: string, 'on-call': boolean, in: integer, labels: mapOf(string) }),
          target: { 'x-kubernetes-int-or-string': true },
          values: { 'x-kubernetes-preserve-unknown-fields': true },
        },
        ['name', 'count', 'ratio', 'on', 'tags', 'sizes', 'ports', 'labels'],
      ),
    },
    ['spec'],
  ),
});

export const SPEC = { name: 'a', count: 1, ratio: 0.5, on: true, tags: [], sizes: [], ports: [], labels: {} };

export function compiled(spec, kubernetes = '1.30') {
  const definition = policy({ name: 'test', resources: [Widget], ...spec });
  return byRole(compilePolicy(definition, { kubernetes, captures: new Captures(), shapes: shapesOf(definition) }));
}

/** A compiled policy with its expressions sorted into lists, so that a test can say `rules[0].message.cel`. */
export function byRole(policy) {
  const [conditions, variables, rules] = ['condition', 'variable', 'rule'].map((role) => expressionsOf(policy, role));
  const withMessage = (rule) => ({ ...rule, message: expressionAt(policy, { ...rule, role: 'message' }) });
  return { ...policy, conditions, variables, rules: rules.map(withMessage) };
}

/** CEL on one line. */
export function oneLine(cel) {
  return cel
    .replace(/([([{])\n\s*/g, '$1')
    .replace(/\n\s*([)\]}.])/g, '$1')
    .replace(/\n\s*/g, ' ');
}

/** Runs an expression of a compiled policy on a Widget's `spec`. A failure is returned as an `Error`. */
export function evaluatorOf({ variables, kubernetes }, { cel }, objectOf = (spec) => ({ spec })) {
  const types = new Map();
  const environment = admissionEnvironment({ kubernetes, variables: types });
  const programs = new Map();
  for (const { name, cel } of variables) {
    programs.set(name, compile(cel, environment));
    types.set(name, variableType(programs.get(name).type));
  }
  const program = compile(cel, environment);
  return (spec) => {
    const activation = { object: parseJson(JSON.stringify(objectOf(spec))), oldObject: null };
    activation.variables = new LazyVariables((name) => programs.get(name)?.evaluate(activation).value);
    const { value } = program.evaluate(activation);
    return value instanceof CelError ? new Error(value.message) : value;
  };
}

/** A function of a Widget's `spec`, as a rule and as JavaScript. Each side gives a boolean, or `'throws'`. */
export function bothWays(fn, kubernetes = '1.30', failurePolicy = 'Ignore') {
  const policy = compiled({ failurePolicy, rules: { rule: { check: ({ object }) => fn(object.spec) } } }, kubernetes);
  const evaluate = evaluatorOf(policy, policy.rules[0]);
  return {
    cel: [...policy.variables.map(({ name, cel }) => `${name} = ${cel}`), policy.rules[0].cel].map(oneLine).join('; '),
    inCel(spec) {
      const value = evaluate(spec);
      return value instanceof Error ? 'throws' : value;
    },
    inJavaScript(spec) {
      try {
        return Boolean(fn(asData(spec)));
      } catch {
        return 'throws';
      }
    },
  };
}

/** Objects without a prototype, in which `constructor` is a key like any other. */
export function asData(value) {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(asData);
  return Object.setPrototypeOf(Object.fromEntries(Object.entries(value).map(([k, v]) => [k, asData(v)])), null);
}

/** An error's diagnostics as the command line shows them, with paths from `directory`. */
export function rendered(error, directory) {
  const sourceLine = (file, line) => readFileSync(file, 'utf8').split('\n')[line - 1];
  return error.diagnostics
    .map((each) => renderDiagnostic(each, { sourceLine }).replaceAll(`${directory}/`, ''))
    .join('\n\n');
}
