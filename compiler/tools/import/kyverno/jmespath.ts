/** JMESPath as Kyverno's own version of it runs. Unlike the standard, that one tells a missing key from a null. */
import { compile } from '@jmespath-community/jmespath';
import { causeOf, ownValue, stringifyJson, type Json } from '#base';
import { Untranslatable } from '../format.js';
import { data, logical } from '../translate/code.js';
import { areEqual, callFunction, isTruthy } from './jmespath-functions.js';
import { derivedList, flattened, itemAt, some } from './symbolic/lists.js';
import { and, not, or, type Formula } from './symbolic/logic.js';
import { compareNumbers, computedText, isPlain, type Relation } from './symbolic/scalars.js';
import {
  booleanValue,
  constantValue,
  either,
  fixedList,
  fixedMap,
  holdsOf,
  mapCases,
  memberOf,
  NULL_VALUE,
  soleTermOf,
  usedAs,
  valueOf,
  type ListTerm,
  type SymbolicValue,
  type ValueTerm,
} from './symbolic/values.js';

type SyntaxNode = ReturnType<typeof compile>;

export interface Evaluated {
  readonly value: SymbolicValue;
  /** Where a key was not found. The value is then null, and most operators carry on with that. */
  readonly isMissing: Formula;
  /** Where the expression is an error, such as `length` of null. */
  readonly fails: Formula;
}

export interface QueryScope {
  /** A name at the start of an expression, such as `request` or a variable. */
  lookUp(name: string): Evaluated;
  /** The value of a string, in which inner `{{ }}` may have left marks. */
  textWithMarks(text: string): SymbolicValue;
  /** The value that a text stands for, if it is one mark. */
  valueOfMark(text: string): SymbolicValue | undefined;
}

/** What `@` is. At the start of an expression it is the scope. */
type Current = SymbolicValue | undefined;

/** A quoted name, a JSON literal, a raw string, or a field whose name is a mark. */
const TOKEN = /"(?:\\.|[^"\\])*"|`(?:\\.|[^`\\])*`|'(?:\\'|[^'])*'|\.\uE000\d+\uE001/gs;

const ORDERINGS: Readonly<Record<string, Relation>> = { GT: '>', GTE: '>=', LT: '<', LTE: '<=' };

export const evaluated = (value: SymbolicValue, fails: Formula = false): Evaluated => ({
  value,
  isMissing: false,
  fails,
});

export function query(expression: string, scope: QueryScope, current?: SymbolicValue): Evaluated {
  return new Interpreter(scope).run(parse(expression), current);
}

function parse(expression: string): SyntaxNode {
  // In Kyverno a backslash in a raw string is an escape only before a quote. The parser also takes `\\` for one.
  const source = expression.replace(TOKEN, (token) => {
    if (token.startsWith("'")) return token.replace(/\\(?!')/g, '\\\\');
    // A mark cannot be parsed where it stands for a whole literal, or for the name of a field.
    if (token.startsWith('.')) return `."${token.slice(1)}"`;
    const [, mark] = /^`\s*(\uE000\d+\uE001)\s*`$/.exec(token) ?? [];
    return mark ? `\`{"\uE000": "${mark}"}\`` : token;
  });
  try {
    return compile(source);
  } catch (error) {
    throw new Untranslatable(
      `vapc cannot read the JMESPath \`${expression.replace(/\uE000\d+\uE001/g, '{{…}}')}\`: ${causeOf(error)}`,
    );
  }
}

class Interpreter {
  constructor(private readonly scope: QueryScope) {}

  run(node: SyntaxNode, current: Current): Evaluated {
    switch (node.type) {
      case 'Literal':
        return evaluated(this.literal(node.value));
      case 'Field':
        // `|| ""` is meant as an empty text, but names a field.
        if (!current && node.name === '') return { ...evaluated(NULL_VALUE), isMissing: true };
        return current ? this.field(current, node.name) : this.scope.lookUp(node.name);
      case 'Identity':
      case 'Current':
        if (!current) throw new Untranslatable("it uses `@` for all of Kyverno's context");
        return evaluated(current);
      case 'Index':
        return evaluated(ofList(current ?? NULL_VALUE, (list) => itemAt(list, node.value)));
      case 'Subexpression':
      case 'IndexExpression':
        return this.step(this.run(node.left, current), node.right);
      case 'Pipe': {
        const left = this.run(node.left, current);
        const right = this.run(node.right, left.value);
        return evaluated(right.value, or(left.fails, right.fails));
      }
      case 'Flatten':
        return evaluated(ofList(nullOnError(this.run(node.child, current)), (list) => valueOf(flattened(list))));
      case 'Projection': {
        const left = this.run(node.left, current);
        const { value, fails } = this.project(left.value, node.right);
        return evaluated(value, or(left.fails, fails));
      }
      case 'FilterProjection':
        return this.project(nullOnError(this.run(node.left, current)), node.right, node.condition);
      case 'ValueProjection': {
        // Kyverno also runs the right side on as many nulls as the map has keys.
        const onNull = this.run(node.right, NULL_VALUE);
        if (onNull.fails !== false || onNull.value.isNull !== true)
          throw new Untranslatable('it calls a function after `.*`');
        const map = usedAs(nullOnError(this.run(node.left, current)), 'map');
        return this.project(
          mapCases(map, (term) => (term?.family === 'map' ? valueOf(term.values()) : NULL_VALUE)),
          node.right,
        );
      }
      case 'MultiSelectList':
        return this.select(node.children, current, fixedList);
      case 'MultiSelectHash':
        return this.select(
          node.children.map(({ value }) => value),
          current,
          (values) =>
            fixedMap(new Map(values.map((value, i) => [node.children[i]!.name, { ...value, isAbsent: false }]))),
        );
      case 'OrExpression': {
        const [left, right] = [this.run(node.left, current), this.run(node.right, current)];
        return evaluated(
          withDefault(left.value, right.value),
          or(left.fails, and(not(isTruthy(left.value)), right.fails)),
        );
      }
      case 'AndExpression': {
        const [left, right] = [this.run(node.left, current), this.run(node.right, current)];
        const goesOn = isTruthy(left.value);
        return {
          value: either(goesOn, right.value, left.value),
          isMissing: and(goesOn, right.isMissing),
          fails: or(left.fails, and(goesOn, right.fails)),
        };
      }
      case 'NotExpression': {
        const { value, fails } = this.run(node.child, current);
        return evaluated(booleanValue(not(isTruthy(value))), fails);
      }
      case 'Comparator': {
        const [left, right] = [this.run(node.left, current), this.run(node.right, current)];
        return evaluated(compared(left.value, node.name, right.value), or(left.fails, right.fails));
      }
      case 'Function': {
        const args = node.children.map((child) => this.run(child, current));
        const { value, fails } = callFunction(
          node.name,
          args.map((argument) => argument.value),
        );
        return evaluated(value, or(...args.map((argument) => argument.fails), fails));
      }
      default:
        throw new Untranslatable(
          `vapc has no translation for a JMESPath ${node.type.replace(/\B(?=[A-Z])/g, ' ').toLowerCase()}`,
        );
    }
  }

  private literal(json: Json): SymbolicValue {
    if (typeof json === 'string') return this.scope.textWithMarks(json);
    const mark = ownValue(json, '\uE000');
    const value = typeof mark === 'string' ? this.scope.valueOfMark(mark) : constantValue(json);
    const isMisread =
      typeof mark === 'string'
        ? value?.cases.some(({ term }) => term.family === 'string')
        : stringifyJson(json).includes('\uE000');
    if (!value || isMisread) throw new Untranslatable('it reads the text of a variable as JSON');
    return value;
  }

  private field(parent: SymbolicValue, name: string): Evaluated {
    const key = soleTermOf(this.scope.textWithMarks(name));
    if (key?.family !== 'string') throw new Untranslatable('it picks a field by a name that may be no text');
    const value = memberOf(parent, key.constant ?? key);
    return { value, isMissing: value.isAbsent ?? false, fails: false };
  }

  private step(left: Evaluated, node: SyntaxNode): Evaluated {
    const right = this.run(node, left.value);
    const goesOn = not(left.isMissing);
    const staysNull = node.type === 'Field' || this.run(node, NULL_VALUE).value.isNull === true;
    return {
      value: staysNull ? right.value : either(goesOn, right.value, NULL_VALUE),
      isMissing: or(left.isMissing, right.isMissing),
      fails: or(left.fails, and(goesOn, right.fails)),
    };
  }

  private project(list: SymbolicValue, right: SyntaxNode, condition?: SyntaxNode): Evaluated {
    const test = (item: SymbolicValue): Evaluated =>
      condition ? this.run(condition, item) : evaluated(booleanValue(true));
    const value = ofList(list, (items) =>
      valueOf(
        derivedList(
          items,
          (item) => this.run(right, item).value,
          (item, result) => and(isTruthy(test(item).value), not(result.isNull)),
        ),
      ),
    );
    const itemFails = (item: SymbolicValue): Formula => {
      const { value: passes, fails } = test(item);
      return or(fails, and(isTruthy(passes), this.run(right, item).fails));
    };
    return evaluated(
      value,
      holdsOf(usedAs(list, 'list'), (term) => term?.family === 'list' && some(term, itemFails)),
    );
  }

  private select(
    nodes: readonly SyntaxNode[],
    current: Current,
    collect: (values: SymbolicValue[]) => ValueTerm,
  ): Evaluated {
    const parts = nodes.map((node) => this.run(node, current));
    const isThere = not(current?.isNull ?? false);
    const value = either(isThere, valueOf(collect(parts.map((part) => part.value))), NULL_VALUE);
    return evaluated(value, and(isThere, or(...parts.map(({ fails }) => fails))));
  }
}

const nullOnError = ({ value, fails }: Evaluated): SymbolicValue => either(fails, NULL_VALUE, value);

function ofList(value: SymbolicValue, read: (list: ListTerm) => SymbolicValue): SymbolicValue {
  return mapCases(usedAs(value, 'list'), (term) => (term?.family === 'list' ? read(term) : NULL_VALUE));
}

/** `value || fallback`, as one term for the usual `text || ''` and ``list || `[]` ``. */
function withDefault(given: SymbolicValue, fallback: SymbolicValue): SymbolicValue {
  const family = soleTermOf(fallback)?.family;
  const value = family === 'list' || family === 'map' ? usedAs(given, family) : given;
  const [only, other] = [value.cases.length === 1 ? value.cases[0]! : undefined, soleTermOf(fallback)];
  if (only?.term.family === 'list' && other?.family === 'list' && other.items?.length === 0) {
    const list = only.term;
    return valueOf({ family: 'list', fold: (fold, each) => fold.onlyIf(only.when, list.fold(fold, each)) });
  }
  if (value.whole && only?.term.family === 'string' && other?.family === 'string' && other.constant !== undefined) {
    const { code, form } = only.term;
    const isName = isPlain(only.term) && /^[\w.%-]*$/.test(other.constant);
    const text = computedText(
      logical(other.constant === '' ? '??' : '||', [code, data(other.constant)]),
      isName ? (form === 'word' && other.constant === '' ? form : 'name') : undefined,
    );
    if (other.constant === '' && !only.term.isLoose) return value;
    return valueOf({ ...text, choices: only.term.choices && [...only.term.choices, other.constant] });
  }
  return either(isTruthy(value), value, fallback);
}

function compared(left: SymbolicValue, operator: string, right: SymbolicValue): SymbolicValue {
  const relation = ORDERINGS[operator];
  if (!relation) return booleanValue(operator === 'EQ' ? areEqual(left, right) : not(areEqual(left, right)));
  return mapCases(left, (a) =>
    mapCases(right, (b) =>
      a?.family === 'number' && b?.family === 'number' ? booleanValue(compareNumbers(a, relation, b)) : NULL_VALUE,
    ),
  );
}
