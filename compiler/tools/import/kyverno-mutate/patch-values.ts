/** The values of a patch as code. Kyverno replaces every variable before it edits anything, and so does a step. */
import { isJsonObject, stringifyJson, type Json } from '#base';
import { ANY, type Shape } from '#k8s/schema';
import { Untranslatable } from '../format.js';
import { formulaCode } from '../kyverno/symbolic/print.js';
import { and, not, or, type Formula } from '../kyverno/symbolic/logic.js';
import { asText, textCode } from '../kyverno/symbolic/scalars.js';
import { constantOf, type SymbolicValue, type ValueTerm } from '../kyverno/symbolic/values.js';
import { MARK, type VariableScope } from '../kyverno/variables.js';
import type { StepBlock } from '../steps/block.js';
import type { ObjectPlace } from '../steps/place.js';
import { array, conditional, data, oneLine, record, suffixed, type TypeScriptCode } from '../translate/code.js';

/** A `foreach` over a list of the object. */
export interface ElementLoop {
  /** The fields that lead to the list. */
  readonly path?: string;
  /** The variable of the element. */
  readonly name: string;
  /** The variable of `elementIndex`. */
  readonly index: string;
  readonly isDescending: boolean;
  /** Whether preconditions pass over some elements. */
  readonly isFiltered: boolean;
}

export const testCode = (formula: Formula): TypeScriptCode | boolean =>
  typeof formula === 'boolean' ? formula : formulaCode(formula);

export const hasMark = (text: string): boolean => text.search(MARK) >= 0;

export class PatchValues {
  /** Where a variable has no value, which fails the rule. */
  fails: Formula = false;
  /** The constants that have to be computed before the first edit. */
  private readonly early = new Map<string, TypeScriptCode>();

  /** `opening` takes those constants. Without it, values are computed where they are used. */
  constructor(
    readonly scope: VariableScope,
    readonly loops: readonly ElementLoop[],
    private readonly opening?: StepBlock,
  ) {}

  /** The JSON with a mark in place of each variable that depends on the request. */
  marked(json: Json): Json {
    if (Array.isArray(json)) return json.map((item) => this.marked(item));
    if (isJsonObject(json))
      return Object.fromEntries(Object.entries(json).map(([key, inner]) => [this.markedText(key), this.marked(inner)]));
    if (typeof json !== 'string') return json;
    const { text, fails, sole } = this.scope.mark(json);
    this.fails = or(this.fails, fails);
    const constant = sole && constantOf(sole);
    return constant === undefined ? text : constant;
  }

  markedText(source: string): string {
    const { text, fails } = this.scope.mark(source);
    this.fails = or(this.fails, fails);
    return text;
  }

  key(text: string): string | TypeScriptCode {
    return hasMark(text) ? this.code(text, { kind: 'string' }, 'key') : text;
  }

  /** The loop whose element's name `json` is. */
  loopNamedBy(json: Json | undefined): ElementLoop | undefined {
    return this.loops.find(({ name }) => this.codeOfMark(json) === `${name}.name`);
  }

  /** The loop whose `elementIndex` a token of a path is. */
  loopCountedBy(token: string): ElementLoop | undefined {
    return this.loops.find(({ index }) => this.codeOfMark(token) === index);
  }

  private codeOfMark(json: Json | undefined): string | undefined {
    const [only, ...others] = (typeof json === 'string' && this.scope.valueOfMark(json)?.cases) || [];
    return only && others.length === 0 && 'code' in only.term ? oneLine(only.term.code) : undefined;
  }

  /** `name` is for a constant, if the value needs one. */
  code(json: Json, shape: Shape, name: string): TypeScriptCode {
    if (Array.isArray(json))
      return array(json.map((item) => this.code(item, shape.kind === 'list' ? shape.items : ANY, name)));
    if (isJsonObject(json)) {
      if (Object.keys(json).some(hasMark)) throw new Untranslatable('a key inside a new value depends on the request');
      const shapeOf = (key: string): Shape =>
        shape.kind === 'map'
          ? shape.values
          : ((shape.kind === 'object' ? shape.fields.get(key)?.shape : undefined) ?? ANY);
      return record(
        Object.entries(json).flatMap(([key, inner]) =>
          inner === null ? [] : [[key, this.code(inner, shapeOf(key), key)] as const],
        ),
      );
    }
    // The server reads a quantity from a number too.
    if (typeof json !== 'string' && shape.kind === 'string' && shape.format === 'quantity')
      return data(stringifyJson(json));
    if (typeof json !== 'string' || !hasMark(json)) return data(json);
    const sole = this.scope.valueOfMark(json);
    const code = sole && shape.kind !== 'string' ? wholeCode(sole) : textCode(asText(this.scope.textWithMarks(json)));
    const text = oneLine(code);
    // No patch changes the name of the element that it is for.
    if (!this.opening || /^\w+(\.name)?$/.test(text)) return code;
    if (!this.early.has(text)) this.early.set(text, this.opening.constant(`new ${name.replace(/^.*\W/, '')}`, code));
    return this.early.get(text)!;
  }

  /** As `assign`, for a merge. There a variable that is null removes the field. */
  merge(block: StepBlock, place: ObjectPlace, operator: '=' | '??=', json: Json): void {
    const isNull = this.nullTestOf(json);
    if (typeof isNull === 'boolean') {
      const holdsNull = (inner: Json): boolean =>
        isJsonObject(inner) || Array.isArray(inner)
          ? Object.values(inner).some(holdsNull)
          : this.nullTestOf(inner) !== false;
      if (holdsNull(json))
        throw new Untranslatable('a variable inside a new value may be null', "give it a default, such as `|| ''`");
      return this.assign(block, place, operator, json);
    }
    const test = formulaCode(not(isNull));
    if (!this.early.has(oneLine(test)))
      this.early.set(oneLine(test), this.opening!.constant(`has ${place.field}`, test));
    block.when(
      this.early.get(oneLine(test))!,
      (then) => this.assign(then, place, operator, json),
      (otherwise) => (operator === '=' ? place.remove(otherwise) : undefined),
    );
  }

  /** Where a text that is one variable is null, and the rule has not failed for that. */
  private nullTestOf(json: Json): Formula {
    const isNull = (typeof json === 'string' && this.scope.valueOfMark(json)?.isNull) ?? false;
    return and(not(this.fails), isNull) !== false && isNull;
  }

  assign(block: StepBlock, place: ObjectPlace, operator: '=' | '??=', json: Json): void {
    this.requireAnyOrder(place, json);
    block.edited.add(place.path);
    block.add(`${place.slot} ${operator} `, this.code(json, place.shape, place.field).layout);
  }

  /** A step's loop runs forwards. That is the same unless the passes write different values to one place. */
  requireAnyOrder(place: ObjectPlace, json: Json): void {
    const isComputed = hasMark(stringifyJson(json));
    if (isComputed && !place.is.variesWithLoop && this.loops.some(({ isDescending }) => isDescending))
      throw new Untranslatable(
        `each pass of its \`foreach\` writes to \`${place.path}\`, from the last to the first`,
        'give it `order: Ascending`, and import it again',
      );
  }
}

function wholeCode(value: SymbolicValue): TypeScriptCode {
  if (value.whole) return value.whole.isLoose ? suffixed(value.whole.code, '!') : value.whole.code;
  const codeOf = (term: ValueTerm): TypeScriptCode => {
    if (term.constant !== undefined) return data(term.constant);
    const source = 'code' in term ? term : 'source' in term ? term.source : undefined;
    if (!source) throw new Untranslatable('a variable gives its patch a list or a map that is computed');
    return source.isLoose ? suffixed(source.code, '!') : source.code;
  };
  const last = value.cases.at(-1);
  if (!last) throw new Untranslatable('a variable of its patch is always null');
  return value.cases
    .slice(0, -1)
    .reduceRight((rest, { when, term }) => conditional(formulaCode(when), codeOf(term), rest), codeOf(last.term));
}
