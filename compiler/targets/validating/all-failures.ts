/**
 * `reportAllFailures`. The API server shows only the message of the first rule that fails, so that message has to list the others.
 *
 * The list is a variable that only messages read. An error in a message never changes a verdict: the server shows the
 * rule's fixed message instead. The variable reads no other variable, so the cost limit of one expression caps all that it adds.
 */
import { PolicyError, type Span } from '#base';
import type { PolicyManifest } from '#k8s/api';
import { childrenOf, nodesOf, parse, print, quoteString, type Expr } from '#cel';
import type { WrittenExpression } from '#language';

const LIST = 'vapc_failures';
const TEXT = 'vapc_allFailures';
const SEPARATOR = '; ';

/** A message may have 5 KiB, but the server cuts warnings short once they pass 4 KiB together. */
const LONGEST_LIST_BYTES = 3500;

/** The message of each rule that is in the list. It is the same for all, so that a binding which warns gives one warning. */
const ALL_FAILURES = `variables.${TEXT}`;

/** The server gives messages no authorizer, so a rule that asks it cannot be run again for the list. */
export function usesAuthorizer(cel: string): boolean {
  return nodesOf(parse(cel)).some((node) => node.kind === 'identifier' && /^\.?authorizer$/.test(node.name));
}

/** The CEL of a rule and of its message, neither with `variables`. */
export interface ListedRule {
  readonly check: string;
  readonly message: string;
}

/** @param others The policy's other variables. */
export function failureVariables(
  rules: readonly ListedRule[],
  others: readonly WrittenExpression[],
  source: Span,
): WrittenExpression[] {
  const taken = others.find(({ name }) => name === LIST || name === TEXT);
  if (taken) {
    const message = `\`reportAllFailures\` needs the name \`${taken.name}\` for itself`;
    throw new PolicyError({ id: 'definition', message, span: taken.source });
  }
  const list = rules.map(({ check, message }) => `((${check}\n) ? [] : [${message}\n])`).join(' + ');
  const failures = `variables.${LIST}`;
  const joined = `${failures}.join(${quoteString(SEPARATOR)})`;
  const fits = `size(${failures}) < 2 || size(bytes(${joined})) <= ${LONGEST_LIST_BYTES}`;
  const short = `${failures}[0] + '${SEPARATOR}and ' + string(size(${failures}) - 1) + ' more'`;
  const text = `(${fits} ? ${joined} : ${short}).replace('\\n', ' ')`;
  return [generated(LIST, list, source), generated(TEXT, text, source)];
}

export function listMessage(name: string, source: Span): WrittenExpression {
  return generated(name, ALL_FAILURES, source);
}

/** The message of a rule that is not in the list: its own, and then the list. */
export function ownMessageAndList(name: string, own: string, source: Span): WrittenExpression {
  return generated(name, `(${own}\n) + (${ALL_FAILURES} == '' ? '' : '${SEPARATOR}' + ${ALL_FAILURES})`, source);
}

function generated(name: string, cel: string, source: Span): WrittenExpression {
  return { name, cel: print(parse(cel), { width: 100 }), source, origins: [] };
}

/** Whether a manifest's variable is one of those that make the list. */
export function isFailureListVariable(name: string | undefined): boolean {
  return name === LIST || name === TEXT;
}

/** Whether a `messageExpression` shows the list, alone or after the rule's own message. */
export function showsFailureList(cel: string | undefined): boolean {
  return cel?.includes(ALL_FAILURES) === true;
}

/** CEL for the whole list as a message shows it, and then for each of its first `count` entries. */
export function failureListParts(count: number): string[] {
  return [ALL_FAILURES, ...Array.from({ length: count }, (_, at) => `string(variables.${LIST}[${at}])`)];
}

/**
 * Takes the list apart again, for reports that have a line for each rule. Undefined for a message that does not show the list.
 * @param failed The rules that are false, in order, each with its `messageExpression` and what that gave.
 * @param parts What `failureListParts` gave.
 */
export function ownMessagesIn(
  failed: readonly { cel: string | undefined; text: unknown }[],
  [list, ...entries]: readonly unknown[],
): (string | undefined)[] {
  const ending = typeof list === 'string' ? SEPARATOR + list : undefined;
  return failed.map(({ cel, text }) => {
    const entry = cel === ALL_FAILURES ? entries.shift() : undefined;
    if (typeof text !== 'string' || ending === undefined || !showsFailureList(cel)) return undefined;
    if (typeof entry === 'string') return entry.replaceAll('\n', ' ');
    return text.endsWith(ending) ? text.slice(0, -ending.length) : undefined;
  });
}

/** A rule's `messageExpression`. Where that shows the list, only the part of it that is the rule's own message. */
export function ownMessageOf(
  { spec: { validations = [], variables = [] } }: PolicyManifest,
  index: number,
): Expr | undefined {
  const cel = validations[index]?.messageExpression;
  if (!cel) return undefined;
  if (!showsFailureList(cel)) return parse(cel);
  if (cel !== ALL_FAILURES) return childrenOf(parse(cel))[0];
  // The list is `(a ? [] : [first]) + (b ? [] : [second]) + …`, so each later rule is one step to the left.
  const places = validations.flatMap(({ messageExpression }, at) => (messageExpression === ALL_FAILURES ? [at] : []));
  let sum = parse(variables.find(({ name }) => name === LIST)!.expression);
  for (const at of places) if (at > index) sum = childrenOf(sum)[0]!;
  const term = index === places[0] ? sum : childrenOf(sum)[1]!;
  return childrenOf(childrenOf(term)[2]!)[0];
}

/**
 * What the message of a failed rule should be, computed in JavaScript.
 * @param failed The rules that fail, each with its `messageExpression` and what its own message gives.
 */
export function failureListText(
  rule: string,
  failed: readonly { name: string; cel?: string; text: () => string }[],
): string {
  const listed = failed.filter(({ cel }) => cel === ALL_FAILURES).map(({ text }) => text());
  const joined = listed.join(SEPARATOR);
  const fits = listed.length < 2 || Buffer.byteLength(joined) <= LONGEST_LIST_BYTES;
  const list = (fits ? joined : `${listed[0]}${SEPARATOR}and ${listed.length - 1} more`).replaceAll('\n', ' ');
  const own = failed.find(({ name, cel }) => name === rule && cel !== ALL_FAILURES);
  return own ? own.text() + (list && SEPARATOR + list) : list;
}
