/** The statements of an imported step. */
import { group, indent, render, SOFT_LINE, type Layout } from '#cel';
import { camelCase, namesIn } from '../names.js';
import { oneLine, prefixed, returned, word, type TypeScriptCode } from '../translate/code.js';
import type { KnownDifference } from '../known-differences.js';

/** What is left of 120 columns inside a step. */
const WIDTH = 106;
const CONTEXT = ['object', 'oldObject', 'request', 'params', 'namespaceObject', 'authorizer'];

export class StepBlock {
  readonly lines: string[] = [];
  /** The known differences from the original that the whole step has. */
  readonly differences: Set<KnownDifference>;
  private readonly locals = new Set<string>();

  /** `freeName` turns a wanted name into one that hides none of the module's. */
  constructor(
    private readonly freeName: (wanted: string, outer: readonly string[]) => string,
    private readonly outer?: StepBlock,
    /** The paths that the whole step writes to. */
    readonly edited = new Set<string>(),
  ) {
    this.differences = outer?.differences ?? new Set();
  }

  /** A constant may still be added to an outer block, so its names are looked up each time. */
  private get visible(): string[] {
    return [...(this.outer?.visible ?? []), ...this.locals];
  }

  claim(wanted: string): string {
    const stem = camelCase(wanted).replace(/^(?![a-z])/, 'value');
    const name = this.freeName(stem, this.visible);
    this.locals.add(name);
    return name;
  }

  add(...statement: Layout[]): void {
    this.lines.push(...render([statement, ';'], WIDTH).split('\n'));
  }

  give(result: TypeScriptCode): void {
    this.lines.push(...render(returned(result), WIDTH).split('\n'));
  }

  constant(wanted: string, code: TypeScriptCode): TypeScriptCode {
    const name = this.claim(wanted);
    this.add(`const ${name} = `, code.layout);
    return word(name);
  }

  /** A block that starts with the same names. Its lines count only once they are given to `nest`. */
  inner(): StepBlock {
    return new StepBlock(this.freeName, this, this.edited);
  }

  append({ lines, locals }: StepBlock): void {
    this.lines.push(...lines);
    for (const name of locals) this.locals.add(name);
  }

  /** `head { … }`, or nothing if the block is empty. */
  nest(head: Layout, { lines }: StepBlock): void {
    if (lines.length === 0) return;
    const opening = render(head, WIDTH);
    const isShort = lines.length === 1 && !/^(const|if) /.test(lines[0]!) && `${opening}${lines[0]}`.length < WIDTH;
    if (isShort) this.lines.push(`${opening} ${lines[0]}`);
    else this.lines.push(...`${opening} {`.split('\n'), ...indented(lines), '}');
  }

  when(test: TypeScriptCode | boolean, then: (block: StepBlock) => void, otherwise?: (block: StepBlock) => void): void {
    if (typeof test === 'boolean') return test ? then(this) : otherwise?.(this);
    const [first, second] = [this.inner(), this.inner()];
    then(first);
    otherwise?.(second);
    if (first.lines.join('\n') === second.lines.join('\n')) return this.append(first);
    if (second.lines.length === 0) return this.nest(ifHead(test), first);
    if (first.lines.length === 0) return this.nest(ifHead(prefixed('!', test)), second);
    const opening = render([ifHead(test), ' {'], WIDTH).split('\n');
    this.lines.push(...opening, ...indented(first.lines), '} else {', ...indented(second.lines), '}');
  }

  /** Fails the step, so that `failurePolicy` decides. */
  failWhen(test: TypeScriptCode | boolean, message: TypeScriptCode): void {
    this.when(test, (block) => block.add(`throw new Error(${oneLine(message)})`));
  }
}

const ifHead = (test: TypeScriptCode): Layout => group('if (', indent(SOFT_LINE, test.layout), SOFT_LINE, ')');

export const indented = (lines: readonly string[]): string[] => lines.map((line) => line && `  ${line}`);

/** `name({ object }) { … },` */
export function stepLines(name: string, body: readonly string[]): string[] {
  const used = namesIn(`function step() {${body.join('\n')}}`);
  const inputs = CONTEXT.filter((input) => used.has(input));
  return [`${name}(${inputs.length > 0 ? `{ ${inputs.join(', ')} }` : ''}) {`, ...indented(body), '},'];
}
