/**
 * Two type checks against the schema of each matched kind. One is the controller manager's, whose warnings go to
 * `status.typeChecking`. The other uses the types that values really have, and finds what fails when it runs.
 */
import type { Span } from '#base';
import { shapeOfResource, type ObjectShape, type ServedResource, type Shape } from '#k8s/schema';
import {
  admissionEnvironment,
  BOOL,
  check,
  childrenOf,
  CompileError,
  DYN,
  infer,
  Inference,
  INT,
  listOf,
  mapOf,
  objectType,
  STRING,
  variableType,
  type CelType,
  type CompileIssue,
  type Expr,
} from '#cel';
import { serverTypeOf } from '#language/check';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy } from '../linted-policy.js';
import { ruleOf, type ExpressionSite } from '../site.js';

/** The controller manager checks no more kinds of one resource rule than this. */
const MOST_KINDS = 10;

/** A policy can use this variable, but the controller manager forgets to declare it. */
const UNDECLARED = 'authorizer.requestResource';

/** `explained` are the policy's other findings. A warning of the server at the same place is not repeated. */
export function checkTypes(linted: LintedPolicy, explained: readonly LintFinding[]): LintFinding[] {
  // TypeScript has checked a compiled policy's types.
  const failing = linted.policy.compiled ? [] : runtimeErrors(linted);
  const faults = [...explained, ...failing].filter(({ id }) =>
    ['unknown-field', 'constant-comparison', 'type-error'].includes(id),
  );
  return [
    ...failing,
    ...serverWarnings(
      linted,
      faults.map(({ span }) => span),
    ),
  ];
}

function serverWarnings(linted: LintedPolicy, explained: readonly Span[]): LintFinding[] {
  const { kubernetes, manifest, sites, catalogue } = linted;
  const { paramKind } = manifest.spec;
  const paramResource = paramKind && catalogue.byKind(paramKind.apiVersion, paramKind.kind);
  const typeOf = (served: ServedResource | undefined, name: string): CelType | undefined => {
    const shape = served && shapeOfResource(served);
    return shape && serverTypeOf(shape, name, kubernetes);
  };
  const params = typeOf(paramResource, 'params');
  // The compiler has run this check on built-in kinds, but knows a CRD only by its declared type.
  const isCheckedByCompiler =
    linted.policy.compiled && !paramResource?.schema && !sites.some(({ program }) => program.text.includes(UNDECLARED));
  const findings = new Map<ExpressionSite, LintFinding>();

  for (const served of checkedKinds(linted)) {
    const object = typeOf(served, served.kind);
    if (object === undefined || (isCheckedByCompiler && !served.schema)) continue;
    const variables = new Map<string, CelType>();
    const declared = admissionEnvironment({
      kubernetes,
      params: Boolean(paramKind),
      authorizer: true,
      variables,
      types: { object, params },
    });
    const environment = {
      ...declared,
      variables: new Map([...declared.variables].filter(([name]) => name !== UNDECLARED)),
    };
    for (const { name } of manifest.spec.variables ?? []) variables.set(name, DYN);
    for (const site of sites) {
      // The server checks no match condition or audit annotation, and keeps quiet about variables.
      if (site.list === 'matchConditions' || site.list === 'auditAnnotations' || findings.has(site)) continue;
      try {
        const { type } = check(site.program.expr, environment);
        if (site.name !== undefined) variables.set(site.name, variableType(type));
      } catch (error) {
        if (!(error instanceof CompileError)) throw error;
        if (site.list === 'variables') continue;
        const issue = error.issues.find((one) => !explained.some((span) => startsWithin(site.span(one), span)));
        if (issue) findings.set(site, describeWarning(site, issue, served));
      }
    }
  }
  return [...findings.values()];
}

function startsWithin({ file, line = 0, column = 0 }: Span, outer: Span): boolean {
  const { line: first = 0, column: start = 0, endLine: last = first, endColumn: end = start } = outer;
  return (
    file === outer.file &&
    (line > first || (line === first && column >= start)) &&
    (line < last || (line === last && column <= end))
  );
}

/** The kinds that the policy's own rules name, with no wildcard and no subresource. */
function checkedKinds({ manifest, catalogue }: LintedPolicy): Set<ServedResource> {
  return new Set(
    (manifest.spec.matchConstraints.resourceRules ?? []).flatMap(({ apiGroups, apiVersions, resources }) =>
      apiGroups
        .toSorted()
        .flatMap((group) =>
          apiVersions
            .toSorted()
            .flatMap((version) =>
              resources.toSorted().flatMap((resource) => catalogue.byResource({ group, version, resource }) ?? []),
            ),
        )
        .slice(0, MOST_KINDS),
    ),
  );
}

function describeWarning(site: ExpressionSite, issue: CompileIssue, { kind }: ServedResource): LintFinding {
  const isField = issue.node?.kind === 'select' || issue.node?.kind === 'has';
  const help =
    site.program.text.slice(issue.start, issue.end) === UNDECLARED
      ? `its check does not know \`${UNDECLARED}\`, which works all the same. A variable is not checked, so move the test into one, or accept this`
      : isField
        ? 'its check ignores tests of `kind`, and knows no quantities or free-form fields. If the read is right, write `dyn(object)` for `object`; the verdicts stay the same'
        : 'if the operands are right, put `dyn(…)` around one; the verdicts stay the same';
  return {
    id: 'type-check',
    severity: 'warning',
    message: `the server will warn of ${site.label} in \`status.typeChecking\`, for ${kind}: ${issue.message}`,
    span: site.span(issue),
    help,
    rule: ruleOf(site),
    cause: help,
  };
}

function runtimeErrors(linted: LintedPolicy): LintFinding[] {
  const { kubernetes, manifest, sites, surveys } = linted;
  const params = linted.params.shape && runtimeTypeOf(linted.params.shape);
  const findings = new Map<Expr, LintFinding>();
  for (const shape of new Set(surveys.map(({ scenario }) => scenario.request.shape))) {
    const variables = new Map((manifest.spec.variables ?? []).map(({ name }) => [name, DYN]));
    const types = { object: runtimeTypeOf(shape), params };
    const environment = admissionEnvironment({
      kubernetes,
      params: Boolean(manifest.spec.paramKind),
      authorizer: true,
      variables,
      types,
    });
    const reads = surveys
      .filter(({ scenario }) => scenario.request.shape === shape)
      .flatMap(({ events }) => [...events.values()].flat())
      .filter((event) => event.kind === 'touch');

    for (const site of sites) {
      const inference = new Inference(environment);
      const type = inference.unifier.finish(infer(inference, site.program.expr, new Map()));
      if (site.name !== undefined) variables.set(site.name, variableType(type));
      for (const { node, message } of inference.issues) {
        if (!node || findings.has(node) || !failsWhenRun(node, (part) => inference.types.get(part) ?? DYN)) continue;
        // A test of `kind` may keep this kind of object from getting there.
        const isReached =
          site.program.text.slice(node.start, node.end).includes('variables.') ||
          reads.some((read) => read.site === site && read.node.start! >= node.start! && read.node.end! <= node.end!);
        if (!isReached) continue;
        findings.set(node, {
          id: 'type-error',
          severity: 'warning',
          message: `${site.label} fails with an error whenever it gets here: ${message}`,
          span: site.span(node),
          help: 'convert with `int(…)`, `string(…)`, `quantity(…)` or `timestamp(…)`, or test the items of a list with `all`',
          rule: ruleOf(site),
          cause: message,
        });
      }
    }
  }
  return [...findings.values()];
}

/** The checker also objects to much that runs well, such as `==` on two types, or `+` on lists of two types. */
function failsWhenRun(node: Expr, typeOf: (node: Expr) => CelType): boolean {
  const kinds = childrenOf(node).map((child) => typeOf(child).kind);
  if (node.kind === 'unary') return true;
  if (node.kind === 'binary') {
    if (node.operator === 'in') return ['string', 'int', 'bool'].includes(kinds[1]!);
    return node.operator !== '==' && node.operator !== '!=' && !kinds.every((kind) => kind === 'list');
  }
  if (node.kind !== 'call' || ['orValue', 'or', 'indexOf', 'lastIndexOf'].includes(node.name)) return false;
  return !(node.name === 'size' && kinds.includes('object')) && kinds.filter((kind) => kind === 'list').length < 2;
}

const RUNTIME_SCALARS: Partial<Record<Shape['kind'], CelType>> = { bool: BOOL, int: INT, string: STRING };

/** A policy sees plain JSON, so a time or a quantity is a string. */
function runtimeTypeOf(shape: Shape): CelType {
  if (shape.kind === 'list') return listOf(runtimeTypeOf(shape.items));
  if (shape.kind === 'map') return mapOf(STRING, runtimeTypeOf(shape.values));
  return shape.kind === 'object'
    ? objectType('object', new RuntimeFields(shape))
    : (RUNTIME_SCALARS[shape.kind] ?? DYN);
}

/** Made on demand, since a shape can hold itself. A field that the shape lacks is left to `unknown-field`. */
class RuntimeFields extends Map<string, CelType> {
  constructor(private readonly shape: ObjectShape) {
    super();
  }

  override get(name: string): CelType {
    const field = this.shape.fields.get(name);
    return field ? runtimeTypeOf(field.shape) : DYN;
  }
}
