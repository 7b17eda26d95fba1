/** A diff for a terminal, for a pull request's comment, and for programs. */
import { stringifyJson, stringifyYamlDocuments, type JsonObject } from '#base';
import type { Difference, DiffExample } from './compare.js';

export const DIFF_FORMATS = { text, markdown, json };

/** GitHub refuses a comment of more than 65,536 characters. */
const LONGEST_COMMENT = 60_000;

/** One item of the array that `vapc diff --output json` prints. */
export interface DiffEntry extends Omit<Difference, 'newlyAllowed' | 'newlyDenied' | 'mutatedOtherwise'> {
  /** Each is an AdmissionReview, with the response of the new version. */
  readonly newlyAllowed?: JsonObject;
  readonly newlyDenied?: JsonObject;
  readonly mutatedOtherwise?: JsonObject;
  /** Under the same keys: the objects that the cluster must hold for that review. */
  readonly cluster?: Readonly<Record<string, readonly JsonObject[]>>;
}

export function diffEntryOf({
  policy,
  relation,
  newlyAllowed,
  newlyDenied,
  mutatedOtherwise,
  ...rest
}: Difference): DiffEntry {
  const needs = Object.entries({ newlyAllowed, newlyDenied, mutatedOtherwise }).filter(
    ([, example]) => example?.cluster.length,
  );
  const cluster = needs.length > 0 ? Object.fromEntries(needs.map(([key, each]) => [key, each!.cluster])) : undefined;
  const entry = {
    policy,
    relation,
    newlyAllowed: newlyAllowed?.review,
    newlyDenied: newlyDenied?.review,
    mutatedOtherwise: mutatedOtherwise?.review,
    cluster,
    ...rest,
  };
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== undefined)) as unknown as DiffEntry;
}

function json(differences: readonly Difference[]): string {
  return stringifyJson(differences.map(diffEntryOf), 2);
}

function text(differences: readonly Difference[]): string {
  const indented = (lines: string): string => lines.trimEnd().replace(/^/gm, '    ');
  const parts = differences.map((difference) => {
    const remark = remarkOn(difference);
    const examples = examplesOf(difference).map(
      ([title, example]) =>
        `\n  ${title}: ${describe(example)}\n${indented(example.explanation)}\n\n${indented(yamlOf(example))}\n`,
    );
    return [`${difference.policy}: ${difference.relation}${remark && ` (${remark})`}`, ...examples].join('\n');
  });
  return [...parts, '', tally(differences)].join('\n');
}

function markdown(differences: readonly Difference[]): string {
  const rows = differences.map((difference) => {
    const { policy, relation } = difference;
    return `| ${escaped(policy)} | ${relation === 'equivalent' ? relation : `**${relation}**`} | ${escaped(remarkOn(difference))} |`;
  });
  let comment = [
    '### Admission policy changes',
    '',
    tally(differences),
    '',
    '| Policy | Relation | |',
    '|---|---|---|',
    ...rows,
  ].join('\n');
  for (const difference of differences) {
    for (const [title, example] of examplesOf(difference)) {
      const summary = `<code>${html(difference.policy)}</code> ${title}: ${html(describe(example))}`;
      const details = `\n\n<details><summary>${summary}</summary>\n\n${escaped(example.explanation).replaceAll('&#10;', '<br>')}\n\n${fenced(yamlOf(example))}\n\n</details>`;
      if (comment.length + details.length > LONGEST_COMMENT)
        return `${comment}\n\nRun \`vapc diff\` for the other requests.`;
      comment += details;
    }
  }
  return comment;
}

function remarkOn({ kind, relation, change, bound, reason, assumedBinding }: Difference): string {
  const scope =
    relation === 'equivalent'
      ? bound
      : bound && `nothing is newly ${relation === 'looser' ? 'denied' : 'allowed'} ${bound}`;
  const binding =
    assumedBinding && `it has no binding, so one that ${kind ? 'applies' : 'denies'} everywhere is assumed`;
  return [change, reason ?? (change && relation !== 'equivalent' ? undefined : scope), binding]
    .filter(Boolean)
    .join('; ');
}

function examplesOf({ newlyAllowed, newlyDenied, mutatedOtherwise }: Difference): [string, DiffExample][] {
  return Object.entries({
    'newly allowed': newlyAllowed,
    'newly denied': newlyDenied,
    'mutated otherwise': mutatedOtherwise,
  }).filter((entry): entry is [string, DiffExample] => entry[1] !== undefined);
}

function describe({ request: { operation, kind, subResource, namespace, name, userInfo } }: DiffExample): string {
  const object = [kind.kind, [namespace, name].filter(Boolean).join('/'), subResource && `(${subResource})`];
  return `${operation} ${object.filter(Boolean).join(' ')} by ${userInfo?.username}`;
}

function yamlOf({ review, cluster }: DiffExample): string {
  return stringifyYamlDocuments([review, ...cluster]);
}

function tally(differences: readonly Difference[]): string {
  const counts = ['looser', 'both', 'different', 'unknown', 'stricter', 'equivalent'].flatMap((relation) => {
    const count = differences.filter((difference) => difference.relation === relation).length;
    return count > 0 ? `${count} ${relation}` : [];
  });
  return `${differences.length} ${differences.length === 1 ? 'policy' : 'policies'}: ${counts.join(', ')}`;
}

function html(plain: string): string {
  return plain.replace(/[&<>@\r\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function escaped(plain: string): string {
  return html(plain.replace(/[\\`*_[\]|~#$!]/g, '\\$&'));
}

function fenced(code: string): string {
  const fence = '`'.repeat(Math.max(2, ...(code.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}yaml\n${code}${fence}`;
}
