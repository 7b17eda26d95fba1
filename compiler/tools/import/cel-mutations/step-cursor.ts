/**
 * The point in a step that is being written, and the translation of the tests and values that it needs. CEL reads the object as
 * it was before the whole mutation, so what an earlier edit could change is computed in a constant before that edit.
 */
import { NEWEST_KUBERNETES } from '#k8s/api';
import { admissionEnvironment, compile, CompileError, DYN, mapChildren, nodesOf, type Expr } from '#cel';
import { variable, variableNameOf } from '../cel-forms/rewrite.js';
import { Untranslatable } from '../format.js';
import type { ContextInput } from '../inputs.js';
import type { ModuleNames } from '../names.js';
import type { StepBlock } from '../steps/block.js';
import type { ObjectPlace } from '../steps/place.js';
import { data, oneLine, type TypeScriptCode } from '../translate/code.js';
import { exactTest, testOf } from '../translate/conditions.js';
import { itemsOf, type ValueKinds } from '../translate/kinds.js';
import { brief, TranslationScope, Untranslatable as StaysCel } from '../translate/scope.js';
import { named, type TranslatedValue } from '../translate/terms.js';
import { and, codeOfTest, KnownFacts, not, type BooleanTest } from '../translate/tests.js';
import { isolated, valueOf } from '../translate/values.js';
import { alwaysFails, celText, namesAlong, type KindSetting } from './specialise.js';

export interface StepSurroundings {
  readonly names: ModuleNames;
  readonly inputs: ReadonlyMap<string, ContextInput>;
  readonly isNamespaced: boolean;
  readonly kind: KindSetting;
  /** The policy's variables that are not inlined. */
  readonly variables: ReadonlyMap<string, Expr>;
}

/** The variable of a loop. Its CEL reads it as `variables.NAME`. */
export interface LoopElement {
  readonly name: string;
  /** The CEL of the list. */
  readonly list: string;
  /** Set if the list is a part of the object. */
  readonly place?: ObjectPlace;
}

/** The start of the step, or of a loop's body. */
interface Opening {
  readonly block: StepBlock;
  readonly facts: KnownFacts;
  readonly written: readonly string[];
}

const overlaps = (a: string, b: string): boolean =>
  `${a}.`.startsWith(`${b}.`) ||
  `${b}.`.startsWith(`${a}.`) ||
  a === '' ||
  (b.endsWith('.*') && a.startsWith(b.slice(0, -1)));

export const asCondition = (test: BooleanTest): TypeScriptCode | boolean =>
  typeof test === 'boolean' ? test : codeOfTest(test);

export class StepCursor {
  block: StepBlock;
  facts = new KnownFacts();
  /** The paths that may have been edited by now. */
  written: string[] = [];
  loops: readonly LoopElement[] = [];
  /** Inside a `?:` of a value: when that arm is taken. */
  private armTest: BooleanTest = true;
  private readonly openings: Opening[];
  private readonly values = new Map<string, TranslatedValue>();

  constructor(
    readonly around: StepSurroundings,
    private readonly top: StepBlock,
  ) {
    this.openings = [{ block: top, facts: this.facts, written: [] }];
    this.block = top.inner();
  }

  /** Puts the edits after the constants. */
  finish(): void {
    this.top.append(this.block);
  }

  edit(place: ObjectPlace, ...statement: Parameters<StepBlock['add']>): void {
    this.block.add(...statement);
    this.noteEdit(place);
  }

  noteEdit({ path }: ObjectPlace): void {
    this.block.edited.add(path);
    this.written.push(path);
  }

  fail(message: string): void {
    this.block.failWhen(asCondition(this.armTest), data(message));
  }

  test(node: Expr): BooleanTest {
    return this.required(node, exactTest);
  }

  /** The test, with false in place of an error. */
  lenientTest(node: Expr): BooleanTest {
    return this.translate(node, this.facts, (expr, scope) => testOf(expr, scope, false));
  }

  code(node: Expr): TypeScriptCode {
    return this.required(node, (expr, scope) => scope.codeOf(scope.present(valueOf(expr, scope), expr)));
  }

  branch(test: BooleanTest, then: () => void, otherwise?: () => void): void {
    if (typeof test === 'boolean') return test ? then() : otherwise?.();
    const { block, facts, written } = this;
    const after: string[] = [];
    const arm =
      (holds: BooleanTest, write?: () => void) =>
      (inner: StepBlock): void => {
        [this.block, this.facts, this.written] = [inner, facts.assume(holds), [...written]];
        write?.();
        after.push(...this.written);
      };
    block.when(codeOfTest(test), arm(test, then), arm(not(test), otherwise));
    [this.block, this.facts, this.written] = [block, facts, [...new Set(after)]];
  }

  /** One arm of a `?:` inside a value. */
  arm<T>(test: BooleanTest, write: () => T): T {
    const { facts, armTest } = this;
    [this.facts, this.armTest] = [facts.assume(test), and(armTest, test)];
    const result = write();
    [this.facts, this.armTest] = [facts, armTest];
    return result;
  }

  /** `place` is the list, if it is a part of the object. `each` gets what turns the loop's CEL into CEL that reads the element. */
  loop(
    range: Expr,
    list: string,
    place: ObjectPlace | undefined,
    wanted: string,
    each: (element: Expr, loop: LoopElement) => void,
  ): void {
    if (place && this.written.some((path) => `${place.path}.`.startsWith(`${path}.`))) throw readsEdited(range);
    const [items, kinds] = this.required(
      place ? range : this.asItWas(range),
      (expr, scope): [TypeScriptCode, ValueKinds] => {
        const term = scope.as(valueOf(expr, scope), expr, 'list');
        return [scope.codeOf(term), itemsOf(scope.kindsOf(term))];
      },
      true,
    );
    const { block, facts, loops } = this;
    const body = block.inner();
    const name = body.claim(wanted);
    const loop = { name, list, place: place?.item(name, true) };
    this.values.set(`each_${name}`, named(name, kinds));
    this.openings.push({ block: body, facts, written: [...this.written] });
    [this.block, this.loops] = [body.inner(), [...loops, loop]];
    each(variable(`each_${name}`), loop);
    body.append(this.block);
    this.openings.pop();
    [this.block, this.facts, this.loops] = [block, facts, loops];
    block.nest([`for (const ${name} of `, items.layout, ')'], body);
  }

  loopOf(node: Expr | undefined): LoopElement | undefined {
    return node && this.loops.find(({ name }) => variableNameOf(node) === `each_${name}`);
  }

  private required<T>(node: Expr, how: (expr: Expr, scope: TranslationScope) => T, isAsItWas = false): T {
    return this.translate(isAsItWas ? node : this.asItWas(node), this.facts, (expr, scope) => {
      const result = how(expr, scope);
      const fails = and(this.armTest, not(scope.succeeds));
      this.block.failWhen(asCondition(fails), data('a field that the step reads is missing'));
      this.facts = scope.facts;
      return result;
    });
  }

  /** The node, or a constant for it where an edit may have changed what it reads. */
  private asItWas(node: Expr): Expr {
    const reads = this.pathsReadBy(node);
    const isStale = (written: readonly string[]): boolean =>
      reads.some((read) => written.some((path) => overlaps(read, path)));
    if (!isStale(this.written)) return node;
    const opening = this.openings[[...nodesOf(node)].some((one) => this.loopOf(one)) ? this.openings.length - 1 : 0]!;
    if (isStale(opening.written)) throw readsEdited(node);
    const name = `held_${this.values.size}`;
    this.values.set(
      name,
      this.hold(
        `${reads
          .toSorted((a, b) => b.length - a.length)[0]!
          .split('.')
          .at(-1)} before`,
        node,
        opening,
      ),
    );
    return variable(name);
  }

  private hold(wanted: string, node: Expr, { block, facts }: Opening): TranslatedValue {
    return this.translate(node, facts, (expr, scope) => {
      const term = isolated(expr, scope);
      // No name of the blocks in between may hide it.
      const name = oneLine(block.constant(this.block.inner().claim(wanted), scope.codeOf(term)));
      return named(name, scope.kindsOf(term));
    });
  }

  private pathsReadBy(node: Expr): string[] {
    const [root, ...keys] = namesAlong(node) ?? [];
    if (root === 'object') return [keys.join('.')];
    const element = root === 'variables' ? this.loops.find(({ name }) => keys[0] === `each_${name}`) : undefined;
    if (element) return element.place ? [[element.place.path, ...keys.slice(1)].join('.')] : [];
    const paths: string[] = [];
    mapChildren(node, (child) => (paths.push(...this.pathsReadBy(child)), child));
    return paths;
  }

  private translate<T>(node: Expr, facts: KnownFacts, how: (expr: Expr, scope: TranslationScope) => T): T {
    const { names, inputs, isNamespaced, variables } = this.around;
    if ([...nodesOf(node)].some(alwaysFails))
      throw new Untranslatable(
        `it reads a field that a ${this.around.kind.kind} does not have`,
        'correct it, and import it again',
      );
    try {
      const declared = new Map([...variables.keys(), ...this.values.keys()].map((name) => [name, DYN]));
      const { expr, checked } = compile(
        celText(node),
        admissionEnvironment({ kubernetes: NEWEST_KUBERNETES, params: true, authorizer: true, variables: declared }),
      );
      const context = {
        checked,
        names,
        isNamespaced,
        input(name: string, at: Expr): TranslatedValue {
          if (!inputs.has(name)) throw new StaysCel(`${brief(at)} has no counterpart here`);
          return named(name, inputs.get(name)!.kinds);
        },
        variable: (name: string): TranslatedValue => {
          if (!this.values.has(name)) this.values.set(name, this.hold(name, variables.get(name)!, this.openings[0]!));
          return this.values.get(name)!;
        },
        variableAsTest: () => undefined,
      };
      // Callbacks must not hide the variables of the loops around them.
      const locals = new Map(this.loops.map(({ name }) => [`$${name}`, this.values.get(`each_${name}`)!]));
      return how(expr, new TranslationScope(context, facts, locals));
    } catch (error) {
      if (!(error instanceof StaysCel || error instanceof CompileError)) throw error;
      throw new Untranslatable(`its CEL has no TypeScript of the same meaning: ${error.message.split('\n')[0]}`);
    }
  }
}

const readsEdited = (node: Expr): Untranslatable =>
  new Untranslatable(
    `${brief(node)} reads a list that the same mutation has edited before`,
    'split the mutation in two, and import it again',
  );
