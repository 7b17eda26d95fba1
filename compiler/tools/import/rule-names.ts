/** Names for a policy's validations, which have none in a manifest. */
import type { PolicyManifest } from '#k8s/api';
import { nodesOf, parse } from '#cel';
import { camelCase, unique } from './names.js';

type Validation = NonNullable<PolicyManifest['spec']['validations']>[number];

const MOST_WORDS = 6;
const LONGEST_STEM = 50;
const NEEDLESS = /^(a|an|the|you|this|please|any)$/i;
/** A word that starts a further part of a sentence, before which a name can end. */
const LINK = /^(and|or|but|as|at|by|for|from|if|in|of|on|to|with|when|while|because|unless|that|which|than)$/i;
const UNFINISHED = /^(is|are|be|must|should|may|can|not|only|has|have)$/i;

/** `given` are the names of the first validations. The others are named after their message, or the fields that they read. */
export function ruleNamesOf(validations: readonly Validation[], given: readonly string[] = []): string[] {
  const stems = validations.map((one, i) => given[i] ?? (stemOf(messageOf(one)) || fieldsOf(one) || 'isValid'));
  const taken = new Set<string>();
  for (const [i, stem] of stems.entries()) {
    const twins = validations.filter((_, j) => j !== i && stems[j] === stem);
    const suffix = given[i] === undefined && twins.length > 0 ? differenceOf(validations[i]!, twins) : '';
    taken.add(unique(suffix ? camelCase(`${stem} ${suffix}`) : stem, (name) => taken.has(name)));
  }
  return [...taken];
}

function messageOf({ message, messageExpression }: Validation): string {
  return message ?? (messageExpression ? stringsIn(messageExpression).join(' ') : '');
}

function stringsIn(expression: string): string[] {
  const nodes = [...nodesOf(parse(expression))].sort((a, b) => a.start! - b.start!);
  return nodes.flatMap((node) => (node.kind === 'literal' && node.type === 'string' ? node.value : []));
}

/** A path such as `spec.type` counts as its last part. */
function wordsOf(text: string): string[] {
  const plain = text
    .replace(/\bcan't/gi, 'cannot')
    .replace(/n't\b/g, ' not')
    .replace(/https?:\S+|%\w/g, ' ');
  const words = plain.match(/[A-Za-z]\w+(\.[A-Za-z]\w+)*/g) ?? [];
  return words.map((word) => word.replace(/^(\w+\.)+(?=\w{4})/, '')).filter((word) => !NEEDLESS.test(word));
}

/** The start of the main clause: "If it is set, spec.type must be allowed in Pods" gives `typeMustBeAllowed`. */
function stemOf(message: string): string {
  const clauses = message
    .replace(/^\s*(if|when)\b[^,]*,/i, '')
    .split(/[.!:;](?:\s|$)/)
    .map(wordsOf);
  const words = (clauses.find((clause) => clause.length > 1) ?? clauses.flat()).slice(0, MOST_WORDS);
  const link = words.findIndex((word, i) => i >= 3 && LINK.test(word) && !UNFINISHED.test(words[i - 1]!));
  if (link > 0) words.length = link;
  const isLoose = (word: string): boolean => LINK.test(word) || UNFINISHED.test(word);
  while (words.length > 1 && (words.join('').length > LONGEST_STEM || isLoose(words.at(-1)!))) words.pop();
  return camelCase(words.join(' ')).slice(0, LONGEST_STEM);
}

/** `object.spec.replicas <= 5` gives `validReplicas`. */
function fieldsOf({ expression }: Validation): string {
  const nodes = [...nodesOf(parse(expression))];
  const reads = nodes.filter((node) => node.kind === 'select' || node.kind === 'has');
  const owners = new Set(reads.map(({ operand }) => operand));
  const last = reads
    .filter((node) => !owners.has(node))
    .sort((a, b) => a.start! - b.start!)
    .at(-1);
  return last ? camelCase(`valid ${last.field}`) : '';
}

/** The first word that tells a validation from others of the same name, as "in Pods" does from "in CronJobs". */
function differenceOf(validation: Validation, twins: readonly Validation[]): string {
  const sources = [messageOf, ({ expression }: Validation): string => stringsIn(expression).join(' '), fieldsOf];
  for (const textOf of sources) {
    const others = new Set(twins.flatMap((twin) => wordsOf(textOf(twin))));
    const words = wordsOf(textOf(validation));
    const own = words.filter((word) => !others.has(word) && !LINK.test(word) && !UNFINISHED.test(word));
    const place = own.find((word) => words[words.indexOf(word) - 1] === 'in');
    if (own[0]) return place ? `in ${place}` : own[0];
  }
  return '';
}
