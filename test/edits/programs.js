/** Generates steps that edit a Gadget or a Pod, and objects for them, and compares the CEL with the JavaScript. */
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { Pod } from 'vapc/k8s';
import { PolicyError } from '#base';
import { bothWays, Gadget, gadget, GADGET_SPEC, pod } from './support.js';

const [TEXT, INTEGER, BOOLEAN] = ['string', 'integer', 'boolean'].map((type) => ({ type }));
const arrayOf = (items) => ({ type: 'array', items });
const objectOf = (properties, required = []) => ({ type: 'object', properties, required });
const LABELS = { type: 'object', additionalProperties: TEXT };

const capabilities = objectOf({ add: arrayOf(TEXT), drop: arrayOf(TEXT) });
const container = objectOf(
  {
    name: TEXT,
    image: TEXT,
    args: arrayOf(TEXT),
    tty: BOOLEAN,
    env: arrayOf(objectOf({ name: TEXT, value: TEXT }, ['name'])),
    securityContext: objectOf({ runAsUser: INTEGER, runAsNonRoot: BOOLEAN, capabilities }),
  },
  ['name', 'image'],
);
const POD_SPEC = objectOf(
  {
    containers: arrayOf(container),
    initContainers: arrayOf(container),
    nodeSelector: LABELS,
    imagePullSecrets: arrayOf(objectOf({ name: TEXT }, ['name'])),
    hostname: TEXT,
  },
  ['containers'],
);

const KINDS = [
  { resource: Gadget, spec: GADGET_SPEC, make: gadget },
  { resource: Gadget, spec: GADGET_SPEC, make: gadget },
  { resource: Pod, spec: POD_SPEC, make: pod },
];
const TEXTS = ['a', 'b', 'c', 'team'];
const KEYS = ['a', 'b', 'team', 'example.com/tier'];

const isMap = (type) => type.additionalProperties !== undefined;
const isList = (type) => type.type === 'array';
const isContainer = (type) => type.type === 'object' || isList(type);
const isSameType = (a, b) =>
  JSON.stringify({ ...a, nullable: undefined }) === JSON.stringify({ ...b, nullable: undefined });
const quoted = JSON.stringify;

/** Writes one program. A variable is `{ code, type }`, and is never undefined. */
class Writer {
  names = 0;

  constructor(numbers) {
    this.numbers = numbers;
  }

  below(bound) {
    return this.numbers.next().value % bound;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  oneOf(...makers) {
    return this.pick(makers.filter(Boolean))();
  }

  name() {
    return `v${this.names++}`;
  }

  data(type, depth = 0) {
    if (type.nullable && this.below(4) === 0) return null;
    if (type.type === 'string') return this.pick(TEXTS);
    if (type.type === 'integer') return this.below(4);
    if (type.type === 'boolean') return this.below(2) === 0;
    if (isList(type))
      return Array.from({ length: this.below(depth > 2 ? 3 : 4) }, () => this.data(type.items, depth + 1));
    const fields = isMap(type) ? KEYS.map((key) => [key, type.additionalProperties]) : Object.entries(type.properties);
    const kept = fields.filter(([key]) => type.required?.includes(key) || this.below(2) === 0);
    return Object.fromEntries(kept.map(([key, field]) => [key, this.data(field, depth + 1)]));
  }

  /** A member of an object or a map: the code of its key, and its type. */
  member(type, variables, wanted = () => true) {
    if (isMap(type)) {
      const texts = variables.filter((each) => each.type.type === 'string');
      const key = texts.length > 0 && this.below(2) === 0 ? this.pick(texts).code : quoted(this.pick(KEYS));
      return wanted(type.additionalProperties) ? { key, type: type.additionalProperties } : undefined;
    }
    const fields = Object.entries(type.properties).filter(([, field]) => wanted(field));
    if (fields.length === 0) return undefined;
    const [key, field] = this.pick(fields);
    return { key: quoted(key), type: field, isRequired: type.required.includes(key) };
  }

  /** A map, an object or a list to edit. The later variables are the likelier start. */
  target(variables, mayCreate = true) {
    const containers = variables.filter(({ type }) => isContainer(type));
    let { code, type } = this.below(2) === 0 ? containers.at(-1) : this.pick(containers);
    for (let steps = this.below(3); steps > 0 && !isList(type); steps--) {
      const member = this.member(type, variables, isContainer);
      if (!member) break;
      const [path, empty] = [`${code}[${member.key}]`, isList(member.type) ? '[]' : '{}'];
      const form = member.isRequired ? 0 : this.below(12);
      code = form === 0 ? path : form < 3 || !mayCreate ? `(${path} ?? ${empty})` : `(${path} ??= ${empty})`;
      type = member.type;
    }
    return { code, type };
  }

  /** Code that reads a value of `type`, which may be undefined. */
  read(wanted, variables) {
    for (let tries = 0; tries < 12; tries++) {
      let { code, type } = this.pick(variables);
      while (!isSameType(type, wanted) && isContainer(type)) {
        const member = isList(type) ? { key: this.below(2), type: type.items } : this.member(type, variables);
        [code, type] = [`${code}?.[${member.key}]`, member.type];
      }
      if (isSameType(type, wanted)) return code;
    }
    return undefined;
  }

  value(type, variables, depth = 0) {
    const literal = () => quoted(this.data({ ...type, nullable: false }, 3));
    const existing = () => {
      const code = this.read(type, variables);
      return code ? `(${code} ?? ${literal()})` : literal();
    };
    const inner = (innerType = type) => this.value(innerType, variables, depth + 1);
    if (depth > 1) return this.oneOf(literal, existing);
    const field = () => {
      const member = this.member(type, []);
      return `${member.key}: ${inner(member.type)}`;
    };
    return this.oneOf(
      literal,
      existing,
      () => `(${this.test(variables)} ? ${inner()} : ${inner()})`,
      type.type === 'string' && (() => `(${inner()} + 'x')`),
      type.type === 'integer' && (() => `(${inner()} + 1)`),
      type.type === 'integer' && (() => `${this.list(variables).code}.length`),
      type.type === 'object' && (() => `{ ...${existing()}, ${field()} }`),
      type.type === 'object' && (() => `{ ${field()}, ...${existing()} }`),
      isSameType(type, LABELS) && (() => `{ ...namespaceObject.metadata.labels, ...${existing()} }`),
      isList(type) && (() => `[...${existing()}, ${inner(type.items)}]`),
    );
  }

  list(variables, mayCreate = false) {
    for (let tries = 0; tries < 20; tries++) {
      const target = this.target(variables, mayCreate);
      if (isList(target.type)) return target;
    }
    return { code: '[...request.userInfo.groups]', type: arrayOf(TEXT) };
  }

  callback(list, variables, body) {
    const code = this.name();
    return `(${code}) => (${body([...variables, { code, type: list.type.items }])})`;
  }

  test(variables, depth = 0) {
    const near = this.below(3) === 0 ? variables : variables.slice(-1);
    const text = () => this.read(TEXT, near) ?? 'request.name';
    const search = () => {
      const list = this.list(variables);
      return `${list.code}.some(${this.callback(list, variables, (inner) => this.test(inner, 2))})`;
    };
    const keys = () => {
      const labels = `(${this.read(LABELS, variables)} ?? {})`;
      return this.pick([`(${quoted(this.pick(KEYS))} in ${labels})`, `Object.keys(${labels}).length > 1`]);
    };
    return this.oneOf(
      () => `${text()} === ${quoted(this.pick(TEXTS))}`,
      () => `${text()} !== ${quoted(this.pick(TEXTS))}`,
      () => `!${text()}`,
      () => `(${this.read(INTEGER, near)} ?? 0) > 1`,
      depth < 2 && keys,
      depth < 1 && search,
      depth < 1 && (() => `(${this.test(variables, 1)} ${this.pick(['&&', '||'])} ${this.test(variables, 1)})`),
    );
  }

  /** The code of a list that is made from `list`. */
  derived(list, variables) {
    const { code, type } = list;
    const element = () => this.value(type.items, variables, 1);
    const changed = (inner) => {
      if (!isContainer(type.items)) return this.value(type.items, inner.slice(-1), 1);
      const member = this.member(type.items, inner);
      const copy = `{ ...${inner.at(-1).code}, ${member.key}: ${this.value(member.type, inner, 1)} }`;
      return this.below(2) === 0 ? copy : `${this.test(inner, 2)} ? ${copy} : ${inner.at(-1).code}`;
    };
    return this.oneOf(
      () => `${code}.filter(${this.callback(list, variables, (inner) => this.test(inner, 2))})`,
      () => `${code}.map(${this.callback(list, variables, changed)})`,
      () => `[${element()}, ...${code}]`,
      () => `${code}.concat([${element()}])`,
      () => `${code}.slice(${this.pick(['1', '0, 1', '0, -1'])})`,
      () =>
        `${code}.flatMap(${this.callback(list, variables, (inner) => `[${inner.at(-1).code}, ${changed(inner)}]`)})`,
    );
  }

  edit(variables) {
    const { code, type } = this.target(variables);
    if (isList(type)) {
      const element = () => this.value(type.items, variables, 1);
      return this.oneOf(
        () => `${code}.push(${element()});`,
        () => `${code}.push(${element()});`,
        () => `${code}.push(...${this.value(type, variables, 2)});`,
        () => `${code}.unshift(${element()});`,
        () => `${code}.${this.pick(['pop()', 'shift()', 'splice(1, 1)', 'splice(-1)', `splice(1, 0, ${element()})`])};`,
        () => `${code}[0] = ${element()};`,
      );
    }
    const member = this.member(type, variables);
    const path = `${code}[${member.key}]`;
    const value = () => this.value(member.type, variables);
    const old = { code: `(${path} ?? [])`, type: member.type };
    return this.oneOf(
      () => `${path} = ${value()};`,
      () => `${path} ??= ${value()};`,
      () => `${path} ||= ${value()};`,
      !member.isRequired && (() => `delete ${path};`),
      !member.isRequired && (() => `${path} = ${this.read(member.type, variables)};`),
      isList(member.type) && (() => `${path} = ${this.derived(old, variables)};`),
      isList(member.type) && (() => `${path} = ${this.derived(old, variables)};`),
      isSameType(type, LABELS) && (() => `Object.assign(${code}, ${this.value(type, variables, 2)});`),
    );
  }

  /** @param exits The statements that may end this block early. */
  block(given, depth, exits) {
    const variables = [...given];
    const inner = (more, innerExits = exits) => this.block([...variables, ...more], depth + 1, innerExits);
    const withList = (write) => () => {
      const [list, code] = [this.list(variables, true), this.name()];
      return write(list, { code, type: list.type.items });
    };
    const inLoop = ['continue', 'continue', 'break', 'return'];
    const nested = [
      () => `if (${this.test(variables)}) ${inner([])}${this.below(3) === 0 ? ` else ${inner([])}` : ''}`,
      withList((list, each) => `for (const ${each.code} of ${list.code}) ${inner([each], inLoop)}`),
      withList((list, each) => `for (const ${each.code} of ${list.code}) ${inner([each], inLoop)}`),
      withList((list, each) =>
        this.oneOf(
          () => `${list.code}.forEach((${each.code}) => ${inner([each], ['return'])});`,
          () => `${list.code}.map((${each.code}) => ${inner([each], ['return'])});`,
          () => `for (const [i, ${each.code}] of ${list.code}.entries()) if (i > 0) ${inner([each], inLoop)}`,
        ),
      ),
      withList((list, each) => {
        const search = this.callback(list, variables, (all) => this.test(all, 2));
        const found = this.pick([`find(${search})`, `findLast(${search})`, 'at(-1)', 'at(1)', `filter(${search})[1]`]);
        return `const ${each.code} = ${list.code}.${found}; if (${each.code} !== undefined) ${inner([each])}`;
      }),
      () => {
        const own = this.target(variables, false);
        const { code, type } = isMap(own.type) ? own : { code: 'namespaceObject.metadata.labels', type: LABELS };
        const [key, value] = [TEXT, type.additionalProperties].map((each) => ({ code: this.name(), type: each }));
        return `for (const [${key.code}, ${value.code}] of Object.entries(${code})) ${inner([value, key], ['continue'])}`;
      },
      () => {
        const [{ code, type }, parameter] = [this.target(variables), this.name()];
        return `((${parameter}) => ${inner([{ code: parameter, type }], ['return'])})(${code});`;
      },
    ];
    const declare = () => {
      const [target, code] = [this.target(variables), this.name()];
      const value = this.below(3) === 0 ? this.value(target.type, variables) : target.code;
      variables.push({ code, type: target.type });
      return `const ${code} = ${value}; ${this.edit(variables)}`;
    };
    const statement = () =>
      this.oneOf(
        () => this.edit(variables),
        () => this.edit(variables),
        declare,
        depth < 2 && (() => this.oneOf(...nested)),
        depth < 2 && (() => this.oneOf(...nested)),
        depth < 2 && (() => this.oneOf(...nested)),
        () => `if (${this.test(variables)}) ${this.pick(exits)}; ${this.edit(variables)}`,
      );
    return `{ ${Array.from({ length: 1 + this.below(depth === 0 ? 3 : 2) }, statement).join(' ')} }`;
  }
}

function* numbersFrom(seed) {
  for (let batch = 0; ; batch++)
    yield* fc.sample(fc.noBias(fc.nat(2 ** 30)), { seed: seed * 1000 + batch, numRuns: 2000 });
}

/** Programs, each with its own objects. */
export function generate({ seed, programs, inputs }) {
  const writer = new Writer(numbersFrom(seed));
  return Array.from({ length: programs }, () => {
    const { resource, spec, make } = writer.pick(KINDS);
    const body = writer.block([{ code: 'object.spec', type: spec }], 0, ['return']);
    const source = `({ object, request, namespaceObject }) => ${body}`;
    const objects = Array.from({ length: inputs }, () => withDistinctContainers(make(writer.data(spec))));
    return { source, resource, objects, step: new Function(`'use strict'; return ${source};`)() };
  });
}

/** The server takes no Pod without containers, or with two of one name. */
function withDistinctContainers(object) {
  if (object.kind !== 'Pod') return object;
  const { containers, initContainers = [] } = object.spec;
  if (containers.length === 0) containers.push({ image: 'a' });
  [...containers, ...initContainers].forEach((each, i) => (each.name = TEXTS[i] ?? `c${i}`));
  return object;
}

/** Both sides of a program, or the message of its refusal. */
export function compiledOrRefused({ step, resource }, kubernetes, options) {
  try {
    return bothWays({ ...options, resources: [resource], steps: { step } }, kubernetes);
  } catch (thrown) {
    const refusal = thrown instanceof PolicyError ? thrown.diagnostics[0] : undefined;
    // `invalid` says that the server would not take the CEL, which is the compiler's fault.
    if (refusal && refusal.id !== 'invalid') return { refusal: refusal.message };
    return { fault: refusal?.message ?? thrown.stack };
  }
}

export function compare({ kubernetes = '1.34', ...sizes }) {
  const result = { pairs: 0, changed: 0, refusals: new Map(), differences: [] };
  for (const program of generate(sizes)) {
    const { source, objects } = program;
    const { refusal, fault, cel, run } = compiledOrRefused(program, kubernetes);
    if (refusal) result.refusals.set(refusal, (result.refusals.get(refusal) ?? 0) + 1);
    if (fault) result.differences.push({ source, fault });
    for (const object of run ? objects : []) {
      const { inCel, inJavaScript, agree, before, error } = run(object);
      result.pairs++;
      if (inCel !== 'fails' && !isDeepStrictEqual(inCel, before)) result.changed++;
      if (agree) continue;
      const [given, fromCel, fromJavaScript] = [before, inCel, inJavaScript].map((each) => quoted(each.spec ?? each));
      result.differences.push({ source, cel, given, fromCel, fromJavaScript, error });
      break;
    }
  }
  return result;
}
