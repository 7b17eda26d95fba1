import type { Outline } from './source.js';
import { parseYamlTree } from './yaml-parser.js';

const FILLER = /(?:\s+|#.*|---(?=\s))*/y;

interface Node extends Outline {
  readonly children: Node[];
  value?: unknown;
}

/** Outlines a YAML document that parses, at least `depth` levels down. `base` is its offset in the file. */
export function outlineYaml(text: string, base: number, depth: number): Outline {
  const bounds = depth === 0 ? boundsOfWhole(text, base) : undefined;
  if (bounds) return bounds;
  const open: Node[] = [{ start: base, end: base, children: [] }];
  const listener = (event: string, state: { position: number; result: unknown }): void => {
    if (event === 'open') {
      FILLER.lastIndex = state.position;
      open.push({ start: base + state.position + (FILLER.exec(text)?.[0].length ?? 0), end: 0, children: [] });
      return;
    }
    const node = open.pop()!;
    node.value = state.result;
    node.end = node.start + text.slice(node.start - base, state.position).trimEnd().length;
    const first = text[node.start - base];
    const whole = completed(node, first);
    // The parser opens a bracketed value twice, so that one seems a level deeper than it is.
    const isDeepEnough = open.length > depth + Number(first === '[' || first === '{');
    if (isDeepEnough && whole.members) state.result = {}; // The parser can forget what lies below, too.
    const kept = isDeepEnough ? { start: whole.start, end: whole.end, value: state.result, children: [] } : whole;
    open.at(-1)!.children.push(kept);
  };
  parseYamlTree(text, { listener, lastKeyWins: true });
  return open[0]!.children[0] ?? open[0]!;
}

/**
 * An audit asks only where each object stands, which usually shows without parsing it again. Undefined if the last
 * line may be a comment or has no value.
 */
function boundsOfWhole(text: string, base: number): Outline | undefined {
  FILLER.lastIndex = 0;
  const start = FILLER.exec(text)?.[0].length ?? 0;
  const end = text.trimEnd().length;
  const lastLine = text.slice(text.lastIndexOf('\n', end - 1) + 1, end);
  const isPlain = /\w/.test(text.charAt(start)) && /^[^#]*[\w"'\]}]$/.test(lastLine);
  return isPlain ? { start: base + start, end: base + end } : undefined;
}

/**
 * Outlines single items of a `List`, each from its own lines, which spares parsing all the others again. It gives
 * undefined unless the `count` items are written as kubectl writes them, each after a dash.
 */
export function itemOutliner(text: string, base: number, count: number): (index: number) => Outline | undefined {
  let starts: number[] | undefined;
  return (index) => {
    starts ??= itemStartsOf(text);
    const [start, end] = [starts[index], starts[index + 1]];
    if (starts.length !== count + 1 || start === undefined || end === undefined) return undefined;
    try {
      return outlineYaml(text.slice(start, end), base + start, Infinity).members?.get('0');
    } catch {
      return undefined; // It has an alias for something outside it.
    }
  };
}

/** The offset of each item's first line, and then that of the list's end. */
function itemStartsOf(text: string): number[] {
  const head = /^items: *\n(?=( *)- )/m.exec(text);
  if (head === null) return [];
  const boundary = new RegExp(`^(?:(${head[1]}- )|[\\w"'])`, 'gm');
  boundary.lastIndex = head.index + head[0].length;
  const starts: number[] = [];
  for (const { index, 1: dash } of text.matchAll(boundary)) {
    starts.push(index);
    if (dash === undefined) return starts;
  }
  return [...starts, text.length];
}

function completed(node: Node, firstCharacter: string | undefined): Node {
  const { children, value } = node;
  // The parser first takes each value for the key of a mapping, and keeps it when no colon follows.
  if (children.length === 1 && children[0]!.value === value) return children[0]!;
  if (children.length === 0 || typeof value !== 'object') return node;

  const members = new Map<string, Outline>();
  if (Array.isArray(value)) {
    children.forEach((item, index) => members.set(String(index), item));
  } else {
    for (let i = 0; i + 1 < children.length; i += 2) {
      members.set(String(children[i]!.value), { ...children[i + 1]!, key: children[i] });
    }
  }
  // The parser closes a block only after the comments that follow it.
  const last = children.findLast(({ start, end }) => end > start);
  const isBracketed = firstCharacter === '[' || firstCharacter === '{';
  return { ...node, members, end: isBracketed ? node.end : (last?.end ?? node.end) };
}
