/** Mistakes that the server accepts silently, and that can be seen in the manifest without evaluating it. */
import { isJsonObject, nearestName, type Json } from '#base';
import { propertiesOf } from '#k8s/schema';
import { nodesOf, type Expr } from '#cel';
import type { Loaded } from '#analysis/project';
import type { LintFinding } from '../finding.js';
import { ruleOf } from '../site.js';
import type { LintedPolicy } from '../linted-policy.js';
import type { LintableBinding } from '../manifests.js';
import { isMutating } from '../manifests.js';

const READ = String.raw`\b(?:object|oldObject|params|request|namespaceObject|variables)\.[\w.?]+`;

/** Prose may well name a field. These are the ways in which people try to put its value into the text. */
const CEL_IN_TEXT = [
  String.raw`['"]\s*\+\s*(?:\w+\()?${READ}`,
  String.raw`${READ}\)?\s*\+\s*['"]`,
  String.raw`(?:\$[{(]|\{)\s*(?:\w+\()?${READ}`,
  String.raw`['"]\.format\(\[`,
  String.raw`^\s*(?:string\()?${READ}\)?\s*$`,
].map((pattern) => new RegExp(pattern));

export function checkManifest(linted: LintedPolicy): LintFinding[] {
  return [...unbound(linted), ...celInMessages(linted), ...hasInBranches(linted), ...crashingSchemas(linted)];
}

export function bindingWithoutPolicy(binding: Loaded<LintableBinding>, policyNames: readonly string[]): LintFinding {
  const { metadata, spec } = binding.manifest;
  const near = nearestName(spec.policyName, policyNames);
  return {
    id: 'no-policy',
    cause: near ?? '',
    severity: 'warning',
    message: `binding ${metadata.name} names the policy ${spec.policyName}, which is not here, so it does nothing`,
    span: binding.span(['spec', 'policyName']),
    help: near ? `did you mean \`${near}\`?` : 'add the policy, or lint it together with its binding',
  };
}

function unbound({ bindings, manifest, policy }: LintedPolicy): LintFinding[] {
  if (bindings.length > 0) return [];
  const { name } = manifest.metadata;
  const help = policy.compiled
    ? 'give `bindings` an entry, or leave it out'
    : `add a ${manifest.kind}Binding with \`policyName: ${name}\``;
  const message = `policy ${name} has no binding, so it does nothing`;
  return [{ id: 'no-binding', cause: '', severity: 'warning', message, span: policy.span(['metadata', 'name']), help }];
}

function celInMessages({ manifest, policy }: LintedPolicy): LintFinding[] {
  return (manifest.spec.validations ?? []).flatMap(({ message }, rule): LintFinding[] => {
    if (!message || !CEL_IN_TEXT.some((pattern) => pattern.test(message.slice(0, 2000)))) return [];
    return [
      {
        id: 'cel-in-message',
        severity: 'warning',
        message: '`message` is plain text, so the user will see this code and not its value',
        span: policy.span(['spec', 'validations', rule, 'message']),
        help: policy.compiled
          ? 'make `message` a function: ({ object }) => `…`'
          : 'write it as CEL in `messageExpression`',
        rule,
      },
    ];
  });
}

/** A bug of the server: in `c ? has(a.?b.c) : x` it drops the `has`, and so gives the optional `a.?b.c`. */
function hasInBranches({ sites }: LintedPolicy): LintFinding[] {
  const isOptionalPath = (node: Expr): boolean =>
    (node.kind === 'select' || node.kind === 'index') && (node.optional || isOptionalPath(node.operand));
  return sites
    .filter(({ program }) => program.text.includes('has('))
    .flatMap((site) =>
      nodesOf(site.program.expr)
        .flatMap((node) => (node.kind === 'conditional' ? [node.then, node.otherwise] : []))
        .filter((branch) => branch.kind === 'has' && isOptionalPath(branch.operand))
        .map((branch): LintFinding => ({
          id: 'has-in-branch',
          severity: 'error',
          message: 'as a branch of `?:`, `has` of an optional path gives the server an optional and not a boolean',
          span: site.span(branch),
          help: 'write `a.?b.?c.hasValue()` in place of `has(a.?b.c)`',
          rule: ruleOf(site),
        })),
    );
}

/** The controller manager type-checks a policy against its params, and each kind that it names without a wildcard. */
function crashingSchemas({ manifest, params, policy, surveys }: LintedPolicy): LintFinding[] {
  if (isMutating(manifest)) return [];
  const rules = manifest.spec.matchConstraints.resourceRules ?? [];
  const checked = new Map(params.served ? [[params.served, ['spec', 'paramKind'] as (string | number)[]]] : []);
  for (const { served, rule } of surveys.map(({ scenario }) => scenario.request)) {
    const { apiGroups, apiVersions, resources } = rules[rule]!;
    const isNamed =
      apiGroups.includes(served.group) && apiVersions.includes(served.version) && resources.includes(served.plural);
    if (isNamed && served.subresource === undefined)
      checked.set(served, ['spec', 'matchConstraints', 'resourceRules', rule]);
  }
  return [...checked].flatMap(([{ kind, schema }, path]): LintFinding[] => {
    const field = openField(schema as Json | undefined);
    if (field === undefined) return [];
    return [
      {
        id: 'crd-crashes-type-check',
        severity: 'error',
        message: `the schema of ${kind} has \`additionalProperties: true\` at \`${field || '.'}\`, and type-checking a policy against that is reported to crash kube-controller-manager (kubernetes#135145)`,
        span: policy.span(path),
        help: "write `x-kubernetes-preserve-unknown-fields: true` in the CRD instead, or match the version `'*'`, which is not type-checked",
      },
    ];
  });
}

function openField(root: Json | undefined): string | undefined {
  const pending: [Json | undefined, string][] = [[root, '']];
  for (const [schema, path] of pending) {
    if (!isJsonObject(schema)) continue;
    if (schema['additionalProperties'] === true) return path;
    for (const [name, property] of Object.entries(propertiesOf(schema))) pending.push([property, `${path}.${name}`]);
    pending.push([schema['items'], `${path}[*]`], [schema['additionalProperties'], `${path}[*]`]);
  }
  return undefined;
}
