/** Kyverno's `{{ }}`, and the names that it can read: the request, a rule's `context`, and the element of a `foreach`. */
import { isJsonObject, ownValue, type Json, type JsonObject } from '#base';
import { builtinShapeNamed, type Field } from '#k8s/schema';
import { Untranslatable } from '../format.js';
import { oneLine, word } from '../translate/code.js';
import { malformed, objectAt, textAt } from './fields.js';
import { evaluated, query, type Evaluated, type QueryScope } from './jmespath.js';
import type { SymbolicRequest } from './request.js';
import { keyOfFormula, or, type Formula } from './symbolic/logic.js';
import { computedValue, TEXT_SHAPE } from './symbolic/references.js';
import { asText, concatenated, isPlain } from './symbolic/scalars.js';
import {
  constantOf,
  constantValue,
  either,
  fixedList,
  fixedMap,
  textTerm,
  valueOf,
  type SymbolicValue,
  type TextTerm,
} from './symbolic/values.js';
import type { KnownDifference } from '../known-differences.js';

export interface Substituted {
  readonly value: SymbolicValue;
  /** Where a variable has no value, which is an error. */
  readonly fails: Formula;
}

/** With no `namespace`, it is that of the request. */
export interface ConfigMapName {
  readonly name: string;
  readonly namespace?: string;
}

/** What the scopes of one translation share. */
export interface ScopeRecords {
  /** The ConfigMap that was read, which becomes the params. */
  configMap?: ConfigMapName;
  /** The values that marks stand for. */
  readonly marked: SymbolicValue[];
  /** The known differences from Kyverno that the translation has met. */
  readonly differences: Set<KnownDifference>;
}

export const newRecords = (): ScopeRecords => ({ marked: [], differences: new Set() });

const VARIABLE = /(?<!\\)\{\{(?:\{[^{}]*\}|[^{}])*\}\}/g;
const REFERENCE = /(?<!\\)\$\(.[^ ]*\)/;
/** Stands in a text for a value that depends on the request. The characters are ones for private use. */
export const MARK = /\uE000(\d+)\uE001/g;

const LOOK_UPS: Readonly<Record<string, string>> = {
  apiCall: 'it looks up other objects, and a native policy sees only the request, its Namespace and its params',
  globalReference:
    'it reads a GlobalContextEntry, and a native policy sees only the request, its Namespace and its params',
  imageRegistry: 'it asks a registry, and a native policy cannot',
};

export const readsImage = (code: string): boolean => /\.image\b/.test(code);

/** The texts that a value can be, as far as they depend on the request and are no printed number. */
function openTextsIn({ cases }: SymbolicValue): TextTerm[] {
  return cases.flatMap(({ term }) =>
    term.family === 'string' && term.constant === undefined && !term.choices && !term.number ? term : [],
  );
}

export class VariableScope implements QueryScope {
  constructor(
    readonly request: SymbolicRequest,
    readonly records = newRecords(),
    private readonly names: ReadonlyMap<string, () => Evaluated> = new Map(),
  ) {}

  with(name: string, value: () => Evaluated): VariableScope {
    return new VariableScope(this.request, this.records, new Map(this.names).set(name, value));
  }

  /** As in Kyverno, an entry is evaluated only if something reads it. */
  withContext(entries: readonly JsonObject[]): VariableScope {
    return entries.reduce<VariableScope>((outer, entry) => {
      let known: Evaluated | undefined;
      return outer.with(textAt(entry, 'name') ?? '', () => (known ??= outer.load(entry)));
    }, this);
  }

  /** `depth` is 0 for the outermost `foreach`. */
  withElement(element: SymbolicValue, depth: number): VariableScope {
    const value = (): Evaluated => evaluated(element);
    const index = (): never => {
      throw new Untranslatable('vapc has no translation for `elementIndex`');
    };
    return this.with('element', value)
      .with(`element${depth}`, value)
      .with('elementIndex', index)
      .with(`elementIndex${depth}`, index);
  }

  lookUp(name: string): Evaluated {
    const defined = this.names.get(name)?.();
    const value = defined ? undefined : this.request.variable(name);
    if (!defined && !value) throw new Untranslatable(`it reads the variable \`${name}\`, which vapc does not know`);
    return defined ?? evaluated(value!);
  }

  /** A bare expression, as in the `list` of a `foreach`. */
  query(expression: string): Substituted {
    const { value, isMissing, fails } = query(expression, this);
    return { value, fails: or(fails, isMissing) };
  }

  /** Any JSON, with its variables replaced. A string that is one variable takes the type of its value. */
  substitute(json: Json): Substituted {
    if (typeof json === 'string') {
      const { text, fails, sole } = this.mark(json);
      return { value: sole ?? this.textWithMarks(text), fails };
    }
    if (!Array.isArray(json) && !isJsonObject(json)) return { value: constantValue(json), fails: false };
    const members = Object.values(json).map((member) => this.substitute(member));
    const values = members.map(({ value }) => value);
    const term = Array.isArray(json)
      ? fixedList(values)
      : fixedMap(new Map(Object.keys(json).map((key, i) => [this.constantText(key), values[i]!])));
    return { value: valueOf(term), fails: or(...members.map(({ fails }) => fails)) };
  }

  constantText(source: string): string {
    const { text, fails } = this.mark(source);
    if (fails !== false || text.match(MARK)) throw new Untranslatable(`the name \`${source}\` depends on the request`);
    return text;
  }

  /** Replaces variables from the inside out, each by its text or else by a mark. `sole` is set if one is all there is. */
  mark(source: string): { readonly text: string; readonly fails: Formula; readonly sole?: SymbolicValue } {
    if (REFERENCE.test(source)) throw new Untranslatable('vapc has no translation for a `$( )` reference');
    if (/[\uE000\uE001]/.test(source)) throw new Untranslatable('it holds a character for private use');
    const failures: Formula[] = [];
    let sole: SymbolicValue | undefined;
    let text = source;
    for (let rounds = 0; text.match(VARIABLE); rounds++) {
      if (rounds > 20) throw malformed('its variables expand without end');
      const before = text;
      text = text.replace(VARIABLE, (variable) => {
        const { value, fails } = this.query(this.expressionIn(variable));
        failures.push(fails);
        // Where it is null only if that is an error, what follows needs no case for null.
        const isSure = value.cases.length === 1 && keyOfFormula(value.isNull) === keyOfFormula(fails);
        if (variable === before) sole = value;
        // Kyverno looks for more variables in the text that results.
        else if (openTextsIn(value).some((one) => !isPlain(one))) this.records.differences.add('value-as-policy');
        return constantOf(value) === undefined
          ? `\uE000${this.records.marked.push(isSure ? valueOf(value.cases[0]!.term) : value) - 1}\uE001`
          : asText(value).constant!;
      });
      if (sole) break;
    }
    return { text: text.replace(/\\(\{\{|\$\()/g, '$1'), fails: or(...failures), sole };
  }

  textWithMarks(text: string): SymbolicValue {
    return valueOf(concatenated(this.piecesOf(text)));
  }

  /** For a value that Kyverno reads as a pattern or a list, where a text such as `1-5` is a range. */
  noteReadAsPattern(value: SymbolicValue): void {
    const texts = openTextsIn(value).filter(({ form }) => form !== 'word' && form !== 'quantity');
    if (texts.length > 0) this.records.differences.add('value-as-policy');
    if (texts.some(({ code }) => readsImage(oneLine(code)))) this.records.differences.add('image-as-pattern');
  }

  /** `ifNull` stands for a value that is null. */
  piecesOf(text: string, ifNull?: string): TextTerm[] {
    return text
      .split(MARK)
      .map((piece, i) => (i % 2 === 0 ? textTerm(piece) : asText(this.records.marked[Number(piece)]!, ifNull)));
  }

  valueOfMark(text: string): SymbolicValue | undefined {
    const [before, index, ...rest] = text.split(MARK);
    return before === '' && rest.join() === '' && index ? this.records.marked[Number(index)] : undefined;
  }

  private expressionIn(variable: string): string {
    const expression = variable
      .replace(/\{\{|\}\}/g, '')
      .trim()
      .replace(/^-\s*/, '');
    return this.request.setting.operation === 'DELETE'
      ? expression.replaceAll('request.object', 'request.oldObject')
      : expression;
  }

  private load(entry: JsonObject): Evaluated {
    const [variable, configMap] = [objectAt(entry, 'variable'), objectAt(entry, 'configMap')];
    if (configMap) return this.loadConfigMap(configMap);
    if (!variable) {
      const reason = Object.entries(LOOK_UPS).find(([key]) => ownValue(entry, key))?.[1];
      throw reason
        ? new Untranslatable(reason, 'keep it in Kyverno, or put what it looks up into params')
        : malformed('an entry of its `context` is empty');
    }
    const [given, fallback] = ['value', 'default'].map((key) =>
      variable[key] == null ? undefined : this.substitute(variable[key]),
    );
    const path = this.mark(textAt(variable, 'jmesPath') ?? '');
    const early = or(path.fails, given?.fails ?? false, fallback?.fails ?? false);
    const found =
      path.text === '' ? evaluated(given?.value ?? constantValue(null)) : query(path.text, this, given?.value);
    const fails = or(found.fails, found.isMissing);
    // A null gives way to the default only if it comes from the request.
    const value = fallback
      ? either(or(fails, given ? false : found.value.isNull), fallback.value, found.value)
      : found.value;
    return evaluated(value, or(early, fallback ? false : fails, value.isNull));
  }

  private loadConfigMap(reference: JsonObject): Evaluated {
    const namespace = textAt(reference, 'namespace') || 'default';
    const isOwn =
      /^\{\{\s*request\.(object\.metadata\.)?namespace\s*\}\}$/.test(namespace) && this.request.isNamespaced;
    const wanted = {
      name: this.constantText(textAt(reference, 'name') ?? ''),
      namespace: isOwn ? undefined : this.constantText(namespace),
    };
    if (JSON.stringify((this.records.configMap ??= wanted)) !== JSON.stringify(wanted))
      throw new Untranslatable(
        'it reads two ConfigMaps, and a native policy has one object as its params',
        'merge them into one',
      );
    this.records.differences.add('missing-config-map');
    const fields = new Map<string, Field>([
      ['data', { shape: { kind: 'map', values: TEXT_SHAPE }, required: false, nullable: false }],
      ['metadata', { shape: builtinShapeNamed('ObjectMeta')!, required: true, nullable: false }],
    ]);
    return evaluated(computedValue(word('params'), { kind: 'object', fields, open: false }));
  }
}
