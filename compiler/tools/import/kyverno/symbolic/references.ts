/** The parts of a request as values, with what their schema says of them. Every read is written so that it cannot throw. */
import { propertyName, stringLiteral, type Shape } from '#k8s/schema';
import { Untranslatable } from '../../format.js';
import { binary, call, data, oneLine, prefixed, suffixed, word, type TypeScriptCode } from '../../translate/code.js';
import type { InferredPart } from './inferred.js';
import { derivedList, sourceList } from './lists.js';
import { atom, not, type Atom, type AtomTraits, type Formula, type Reference } from './logic.js';
import { orElse } from './print.js';
import {
  ABSENT_VALUE,
  booleanValue,
  computed,
  mapCases,
  NULL_VALUE,
  type ListTerm,
  type MapTerm,
  type SymbolicValue,
  type TextTerm,
  type ValueTerm,
} from './values.js';

export interface RequestPart extends Reference {
  readonly shape: Shape;
  /** The fields that lead to it, such as `spec.containers.name`. */
  readonly path: string;
  readonly mayBeAbsent?: boolean;
  readonly mayBeNull?: boolean;
  readonly inferred?: InferredPart;
  /** Corrects what the schema says of a part below this one, or gives shorter code for it. */
  readonly adjust?: (part: RequestPart) => RequestPart;
}

export const ANY_SHAPE: Shape = { kind: 'any' };
export const TEXT_SHAPE: Shape = { kind: 'string' };

/** Texts that the server, or for an image the runtime, accepts only without wildcards and operators. */
const NAMES =
  /(^|\.)(metadata\.(name|namespace|labels\.[^]*)|(\w*[cC]ontainers|volumes|ports)\.name|[cC]ontainers\.image|\w+Containers\.image|serviceAccountName|(priority|runtime|storage|ingress)ClassName)$|^request\.namespace$/;
const WORDS = /^(kind|apiVersion|request\.(kind|resource)\.\w+)$|ownerReferences\.kind$/;
const NAMED_KEYS = /(^|\.)(labels|annotations|matchLabels|nodeSelector|limits|requests|data)$/;

/** Names that a callback's parameter must not have. */
const TAKEN =
  /^(object|oldObject|request|params|containers|policy|resource|duration|quantity|semver|equal|only|cel|sum|[a-z]{0,2}|arguments?|await|break|case|catch|class|const|continue|debugger|default|delete|else|enum|eval|export|extends?|false|finally|for|function|implements?|import|instanceof|interface|let|new|null|package|private|protected|public|return|static|super|switch|this|throw|true|try|typeof|var|void|while|with|yield)$/;

export function comparison(left: TypeScriptCode, right: TypeScriptCode, traits?: AtomTraits): Atom {
  return atom(binary(left, '===', right), { ...traits, negation: binary(left, '!==', right) });
}

const versusNull = (code: TypeScriptCode, operator: '==' | '!='): TypeScriptCode => ({
  ...binary(code, '===', data(null)),
  layout: [code.layout, ` ${operator} null`],
});

export function referenceValue(part: RequestPart): SymbolicValue {
  const { code, shape, inferred } = part;
  const isFree = shape.kind === 'any' && !inferred?.settled;
  const differs = (other: null | undefined, implies: readonly string[]): Atom =>
    other === null
      ? atom(versusNull(code, '!='), { implies, negation: versusNull(code, '==') })
      : atom(binary(code, '!==', data(other)), { implies, negation: binary(code, '===', data(other)) });
  const isThere = part.mayBeAbsent ? differs(undefined, part.implies) : true;
  const withKey = (implies: readonly string[], test: true | Atom): readonly string[] =>
    test === true ? implies : [...implies, test.key];
  const isSet = part.mayBeNull || isFree ? differs(null, withKey(part.implies, isThere)) : isThere;
  const implies = withKey(withKey(part.implies, isThere), isSet);
  const own: RequestPart = { ...part, implies, isLoose: part.isLoose || isSet !== true };
  return {
    cases: casesOf(own, isSet, isFree),
    isNull: not(isSet),
    isAbsent: not(isThere),
    whole: own,
    usedAs:
      inferred &&
      ((family) => {
        inferred.use(family);
        return referenceValue(part);
      }),
  };
}

function casesOf(part: RequestPart, isSet: true | Atom, isFree: boolean): SymbolicValue['cases'] {
  const { code, shape, implies, inferred } = part;
  const subject = oneLine(code);
  const only = (term: ValueTerm): SymbolicValue['cases'] => [{ when: isSet, term }];
  const is = (constant: boolean, traits?: AtomTraits): Atom =>
    comparison(code, data(constant), { implies, subject, ...traits });
  if (isFree || shape.kind === 'intOrString') {
    const ofType = (type: string): Atom =>
      comparison(prefixed('typeof ', code), data(type), { implies, subject: `typeof ${subject}` });
    const narrowed = (helper: string, when: Atom): RequestPart => ({
      ...part,
      code: call(word(helper), code),
      isLoose: true,
      implies: [...implies, when.key],
      inferred: undefined,
    });
    const [isText, isNumber] = [ofType('string'), ofType('number')];
    const scalars: SymbolicValue['cases'] = [
      { when: isText, term: { ...narrowed('asString', isText), family: 'string', unnarrowed: code } },
      { when: isNumber, term: { ...narrowed('asNumber', isNumber), family: 'number', unnarrowed: code } },
    ];
    if (!isFree) return scalars;
    const [isList, isMap] = ['Array.isArray', 'isMap'].map((test) =>
      atom(call(word(test), code), { implies, subject: `typeof ${subject}` }),
    );
    return [
      ...scalars,
      ...booleanValue(is(true), is(false)).cases,
      { when: isList!, term: listTerm(narrowed('asList', isList!)) },
      { when: isMap!, term: mapTerm(narrowed('asMap', isMap!)) },
    ];
  }
  switch (inferred?.settled ?? shape.kind) {
    case 'bool': {
      if (isSet === true) return booleanValue(part.isLoose ? is(true) : atom(code)).cases;
      const flag = (constant: boolean): Atom =>
        is(constant, { orAbsent: { presence: isSet.key, formula: () => not(flag(!constant)) } });
      return booleanValue(flag(true), flag(false)).cases;
    }
    case 'int':
    case 'number':
      return only({ ...part, family: 'number' });
    case 'string':
      return only({ ...part, family: 'string', ...formOf(part) });
    case 'list':
      return only(listTerm(part));
    default:
      return only(mapTerm(part));
  }
}

function formOf({ shape, path }: RequestPart): Pick<TextTerm, 'form' | 'choices'> {
  if (shape.kind === 'string' && shape.format === 'quantity') return { form: 'quantity' };
  const choices = shape.kind === 'string' ? shape.enum : undefined;
  return { choices, form: WORDS.test(path) ? 'word' : NAMES.test(path) ? 'name' : undefined };
}

/** `initContainers` holds a `container`, and `capabilities.add` an `item`. */
function itemNameOf(path: string): string {
  const field = /[a-z][a-z]+$/i.exec(path)?.[0] ?? '';
  const last = field.replace(/^.*(?=[A-Z][a-z])/, '').toLowerCase();
  const name = last.endsWith('s') ? last.replace(/ies$/, 'y').replace(/(?<=ss|as)es$|(?<!s)s$/, '') : '';
  return TAKEN.test(name) ? 'item' : name;
}

function listTerm(part: RequestPart): ListTerm {
  const { shape, path, inferred, adjust } = part;
  return sourceList({
    ...part,
    counted: inferred && orElse({ ...part, code: call(word('asList'), part.code), isLoose: true }, []),
    itemName: itemNameOf(path),
    itemAt: (item) =>
      referenceValue({
        ...item,
        path,
        adjust,
        shape: shape.kind === 'list' ? shape.items : ANY_SHAPE,
        mayBeAbsent: item.isLoose,
        mayBeNull: shape.kind === 'list' && shape.nullableItems,
        inferred: inferred?.item(),
      }),
  });
}

function mapTerm(part: RequestPart): MapTerm {
  const { code, shape, isLoose, implies, inferred, adjust = (one): RequestPart => one } = part;
  const below = (
    key: string,
    step: string,
    traits: Pick<RequestPart, 'shape'> & Partial<RequestPart>,
  ): SymbolicValue => {
    const access = isLoose ? `?.${step}` : step.startsWith('[') ? step : `.${step}`;
    const path = part.path === '' ? key : `${part.path}.${key}`;
    // Where the parent may be absent, so may even a field that it requires.
    const mayBeAbsent = (traits.mayBeAbsent ?? true) || implies.length > 0;
    const value = referenceValue(
      adjust({ code: suffixed(code, access), isLoose, implies, path, adjust, ...traits, mayBeAbsent }),
    );
    return traits.mayBeAbsent === false ? { ...value, isAbsent: false } : value;
  };
  const values = shape.kind === 'map' ? { shape: shape.values, mayBeNull: shape.nullableValues } : { shape: ANY_SHAPE };
  // The compiler does not know an inferred type, and has to see that the value is a map before it lists the keys.
  const asMap = inferred ? { ...part, code: call(word('asMap'), code), isLoose: true } : part;
  const keys = (): ListTerm => ({
    ...sourceList({
      ...computed(call(word('Object.keys'), orElse(asMap, {}))),
      implies,
      itemName: 'key',
      isUnordered: true,
      itemAt: (item) => {
        const form = shape.kind === 'object' && !shape.open ? 'word' : NAMED_KEYS.test(part.path) ? 'name' : undefined;
        return { cases: [{ when: true, term: { ...item, family: 'string', form } }], isNull: false };
      },
    }),
    includes: (key): Formula => not(term.member(key).isAbsent ?? false),
  });
  const term: MapTerm = {
    family: 'map',
    source: part,
    member(key) {
      const quoted = `[${stringLiteral(key)}]`;
      const named = propertyName(key) === key ? key : quoted;
      const field = shape.kind === 'object' ? shape.fields.get(key) : undefined;
      if (field)
        return below(key, named, {
          shape: field.shape,
          mayBeAbsent: !field.required && !field.emptyIfAbsent,
          mayBeNull: field.nullable,
        });
      if (inferred) return below(key, named, { shape: ANY_SHAPE, inferred: inferred.member(key) });
      return shape.kind === 'object' && !shape.open ? ABSENT_VALUE : below(key, quoted, values);
    },
    lookUp(key) {
      if (shape.kind === 'object')
        throw new Untranslatable(`it reads the fields of ${part.path || 'the object'} without naming them`);
      if (inferred) return mapTerm({ ...asMap, inferred: undefined }).lookUp!(key);
      return below('*', `[${oneLine(orElse(key, ''))}]`, values);
    },
    keys,
    values: () =>
      derivedList(keys(), (key) =>
        mapCases(key, (name) => (name?.family === 'string' ? term.lookUp!(name) : NULL_VALUE)),
      ),
  };
  return term;
}

/** The result of some code that is always there, such as the pieces of a split text. */
export const computedValue = (code: TypeScriptCode, shape: Shape, path = ''): SymbolicValue =>
  referenceValue({ ...computed(code), shape, path });
