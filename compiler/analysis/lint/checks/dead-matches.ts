/** Names and keys that the server accepts in a policy, but that no object has: `prod-*`, `example__dot__com`. */
import { valueAt, type Path } from '#base';
import { formats } from '#k8s/values';
import { selectorOf } from '#k8s/admission';
import { RESERVED_WORDS } from '#cel';
import type { Loaded } from '#analysis/project';
import type { RequestPlace } from '../analysis/place.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy } from '../linted-policy.js';
import { ruleOf } from '../site.js';

const ESCAPES: Readonly<Record<string, string>> = { dot: '.', dash: '-', slash: '/', underscores: '__' };

/** The marks of a glob or a regular expression. */
export const PATTERN_MARKS = /[*?^$|[\]\\]/;

/** A CRD's own validation rules write `a.b/c` as `a__dot__b__slash__c`. A policy sees keys as they are. */
export function unescapedKey(key: string): string {
  const word = /^__(\w+)__$/.exec(key)?.[1];
  if (word !== undefined && RESERVED_WORDS.has(word)) return word;
  return key.replace(/__(dot|dash|slash|underscores)__/g, (_, name: string) => ESCAPES[name]!);
}

export function checkDeadMatches(linted: LintedPolicy): LintFinding[] {
  return [...inManifests(linted), ...inExpressions(linted)];
}

function inManifests({ matches, bindings }: LintedPolicy): LintFinding[] {
  const findings: LintFinding[] = [];
  const report = (owner: Loaded<unknown>, path: Path, message: string, help: string): void =>
    void findings.push({ id: 'never-matches', severity: 'warning', message, span: owner.span(path), help });
  const literally = (name: string): string =>
    `\`${name}\` is compared letter by letter, and not as a pattern, so it never matches`;

  for (const { owner, path, match } of matches) {
    for (const list of ['resourceRules', 'excludeResourceRules'] as const) {
      const help =
        list === 'resourceRules'
          ? 'list each name, or leave the names out and test `(object != null ? object : oldObject).metadata.name` in the rules'
          : 'list each name';
      match?.[list]?.forEach(({ resourceNames }, index) =>
        resourceNames?.forEach((name, at) => {
          if (PATTERN_MARKS.test(name))
            report(owner, [...path, list, index, 'resourceNames', at], literally(name), help);
        }),
      );
    }
    for (const selector of ['namespaceSelector', 'objectSelector'] as const) {
      for (const { key, values = [] } of selectorOf(match?.[selector])) {
        if (unescapedKey(key) !== key)
          report(owner, [...path, selector], escaped(key), `write \`${unescapedKey(key)}\``);
        const name = key === 'kubernetes.io/metadata.name' ? values?.find((one) => !isNamespaceName(one)) : undefined;
        if (name !== undefined)
          report(owner, [...path, selector], `no namespace can be named \`${name}\``, NAMESPACE_HELP);
      }
    }
  }
  for (const binding of bindings) {
    for (const field of ['name', 'namespace'] as const) {
      const name = binding.manifest.spec.paramRef?.[field] ?? '';
      if (PATTERN_MARKS.test(name))
        report(
          binding,
          ['spec', 'paramRef', field],
          literally(name),
          'give one name, or pick the params with a `selector`',
        );
    }
  }
  return findings;
}

export const NAMESPACE_HELP = "a namespace's name has only lower-case letters, digits and `-`";

export function isNamespaceName(name: string): boolean {
  return formats.dns1123Label(name).length === 0;
}

function escaped(key: string): string {
  return `\`${key}\` is never there: escapes such as \`__dot__\` work in a CRD's rules, but a policy sees keys as they are`;
}

function inExpressions({ surveys, params }: LintedPolicy): LintFinding[] {
  const isInGivenParams = (place: RequestPlace): boolean => {
    const keys = [place, ...place.ancestors()]
      .reverse()
      .slice(1)
      .map(({ key }) => key ?? 0);
    return place.root.text === 'params' && params.objects.some((object) => valueAt(object, keys) !== undefined);
  };
  const findings = new Map<string, LintFinding>();
  for (const [site, events] of surveys.flatMap((survey) => [...survey.events])) {
    for (const event of events) {
      if (event.kind !== 'touch') continue;
      const wording = problemWithKey(event.place);
      if (wording === undefined || isInGivenParams(event.place)) continue;
      const finding = { ...wording, span: event.site.span(event.node), rule: ruleOf(site) };
      findings.set(`${site.label} ${event.place.key}`, { id: 'never-matches', severity: 'warning', ...finding });
    }
  }
  return [...findings.values()];
}

/** Only for the keys of a map or of a free-form object. A field that a schema lacks is an `unknown-field`. */
function problemWithKey({ key, parent, presence }: RequestPlace): { message: string; help: string } | undefined {
  if (key === undefined || !(presence === 'unknown' || parent?.shape?.kind === 'map')) return undefined;
  const meant = unescapedKey(key);
  if (meant !== key) {
    return {
      message: escaped(key),
      help: `write \`'${meant}' in …\` to test for the key, and \`…['${meant}']\` to read it`,
    };
  }
  const isLabelKey = /\.metadata\.(labels|annotations)$/.test(parent?.path ?? '');
  if (!isLabelKey || formats.qualifiedName(key.toLowerCase()).length === 0) return undefined;
  return {
    message: `\`${parent?.text}\` never has the key \`${key}\`, which the server would refuse`,
    help: 'give one whole key; to test for a prefix, write `….exists(key, key.startsWith(…))`',
  };
}
