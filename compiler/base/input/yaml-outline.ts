import type { Outline } from './source.js';
import { parseYamlTree } from './yaml-parser.js';

const FILLER = /(?:\s+|#.*|---(?=\s))*/y;

interface Node extends Outline {
  readonly children: Node[];
  value?: unknown;
}

/** Outlines a YAML document that parses. `base` is its offset in the file. */
export function outlineYaml(text: string, base: number): Outline {
  const open: Node[] = [{ start: base, end: base, children: [] }];
  parseYamlTree(text, (event, { position, result }) => {
    if (event === 'open') {
      FILLER.lastIndex = position;
      open.push({ start: base + position + (FILLER.exec(text)?.[0].length ?? 0), end: 0, children: [] });
      return;
    }
    const node = open.pop()!;
    node.value = result as unknown;
    node.end = node.start + text.slice(node.start - base, position).trimEnd().length;
    open.at(-1)!.children.push(completed(node, text[node.start - base]));
  });
  return open[0]!.children[0] ?? open[0]!;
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
