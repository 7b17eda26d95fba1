import type { KubernetesVersion } from '#k8s/api';
import type { Expr, Positioned } from './ast.js';

export interface CompileIssue extends Positioned {
  readonly message: string;
  /** The offset at which the server points: the operator of an operation, the bracket of a call. */
  readonly at?: number;
  /** The node at fault, once there is a tree. */
  readonly node?: Expr;
  /** For the compiler, which can mend these two: `node` has another type than its neighbours, or is no list to loop over. */
  readonly cause?: 'type-mismatch' | 'not-a-range';
  /** The first release that accepts what the target does not. */
  readonly since?: KubernetesVersion;
}

const MOST_ISSUES = 100;
const LONGEST_SNIPPET = 16384;

/** The API server would refuse the expression, with this message, when the policy is created. */
export class CompileError extends Error {
  override readonly name = 'CompileError';

  constructor(
    message: string,
    readonly issues: readonly CompileIssue[] = [{ message }],
  ) {
    super(message);
  }
}

export function compilationFailed(issues: readonly CompileIssue[], text = ''): CompileError {
  const shown = issues.slice(0, MOST_ISSUES).sort((a, b) => (a.at ?? -1) - (b.at ?? -1));
  const lines = shown.map((issue) => describeIssue(issue, text));
  if (issues.length > shown.length) lines.push(`${issues.length - shown.length} more errors were truncated`);
  return new CompileError(`compilation failed: ${lines.join('\n')}`, shown);
}

function describeIssue({ message, at }: CompileIssue, text: string): string {
  if (at === undefined) return `ERROR: <input>:-1:0: ${message}`;
  const linesBefore = text.slice(0, at).split('\n');
  const lead = linesBefore.at(-1)!;
  const heading = `ERROR: <input>:${linesBefore.length}:${[...lead].length + 1}: ${message}`;
  const line = text.slice(at - lead.length).split('\n', 1)[0]!;
  if (text === '' || Buffer.byteLength(line) > LONGEST_SNIPPET) return heading;
  const dots = Array.from(lead, (character) => (character < '\x80' ? '.' : '．')).join('');
  return `${heading}\n | ${line.replaceAll('\t', ' ')}\n | ${dots}${text.charCodeAt(at) >= 0x80 ? '＾' : '^'}`;
}
