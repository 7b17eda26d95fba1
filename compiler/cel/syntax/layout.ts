/** Lays text out within a width: a group stays on one line if it fits, and otherwise breaks at each of its own breaks. */

export type Layout =
  | string
  | readonly Layout[]
  | { readonly kind: 'group' | 'indent'; readonly content: Layout }
  | { readonly kind: 'choice'; readonly flat: string; readonly broken: string };

export const group = (...content: Layout[]): Layout => ({ kind: 'group', content });
export const indent = (...content: Layout[]): Layout => ({ kind: 'indent', content });
export const whenBroken = (broken: string, flat = ''): Layout => ({ kind: 'choice', flat, broken });

/** A space, or a new line. */
export const LINE = whenBroken('\n', ' ');

/** Nothing, or a new line. */
export const SOFT_LINE = whenBroken('\n');

export function joined(items: readonly Layout[], ...separator: Layout[]): Layout {
  return items.map((item, i) => (i === 0 ? item : [separator, item]));
}

interface Task {
  readonly layout: Layout;
  readonly depth: number;
  readonly flat: boolean;
}

export function render(layout: Layout, width: number): string {
  const tasks: Task[] = [{ layout, depth: 0, flat: width === Infinity }];
  let output = '';
  let column = 0;
  for (let task = tasks.pop(); task; task = tasks.pop()) {
    const { layout: next, depth } = task;
    const isOpenGroup = typeof next === 'object' && 'kind' in next && next.kind === 'group' && !task.flat;
    if (isOpenGroup && fits({ ...task, flat: true }, tasks, width - column)) task = { ...task, flat: true };
    const text = expand(task, tasks);
    output += text === '\n' ? `\n${'  '.repeat(depth)}` : text;
    column = text === '\n' ? 2 * depth : column + text.length;
  }
  return output;
}

/** Gives the text of a leaf, or else puts its parts on the stack. */
function expand({ layout, depth, flat }: Task, tasks: Task[]): string {
  if (typeof layout === 'string') return layout;
  if (!('kind' in layout)) {
    for (let i = layout.length - 1; i >= 0; i--) tasks.push({ layout: layout[i]!, depth, flat });
  } else if (layout.kind === 'choice') {
    return flat ? layout.flat : layout.broken;
  } else {
    tasks.push({ layout: layout.content, depth: depth + Number(layout.kind === 'indent'), flat });
  }
  return '';
}

/** Whether `first`, and what follows it up to the next possible break, take no more than `room`. */
function fits(first: Task, following: readonly Task[], room: number): boolean {
  const tasks = [first];
  let left = room;
  for (let rest = following.length; left >= 0;) {
    const task = tasks.pop() ?? following[--rest];
    const text = task && expand(task, tasks);
    if (text === undefined || text === '\n') return true;
    left -= text.length;
  }
  return false;
}
