/** What the modules for ClusterPolicies share: their imports, their `resources`, and the layout of fields. */
import { usualOperationsOf, type Operation } from '#k8s/api';
import { pascalCase } from '#k8s/schema';
import { group, indent, LINE, render } from '#cel';
import type { WrittenModule } from '../format.js';
import { ModuleNames, namesIn } from '../names.js';
import { MatchedResources, OPERATIONS, type KnownKinds } from '../targets.js';
import { array, arrowBody, call, data, oneLine, word, type TypeScriptCode } from '../translate/code.js';
import { HELPER_NAMES, HELPERS_FILE, HELPERS_TEXT, PODS_AND_CONTROLLERS } from './helpers-file.js';
import { hasWildcard } from './symbolic/scalars.js';
import type { MatchedKind, UnknownKinds } from './variants.js';

export type KindsAndOperations = ReadonlyMap<MatchedKind, readonly Operation[]>;

/** What is left of 120 columns inside a rule. */
const WIDTH = 112;

const CONTEXT = ['object', 'oldObject', 'request', 'params', 'namespaceObject'];

/** All that a translation may name. What it does not is left out of the imports. */
const IMPORTS: Readonly<Record<string, readonly string[]>> = {
  vapc: [
    'policy',
    'duration',
    'equal',
    'isQuantity',
    'isSemver',
    'quantity',
    'semver',
    'JsonMap',
    'JsonValue',
    'KubernetesObject',
    'ResourcePattern',
  ],
  'vapc/rules': ['containers', 'podMetadata', 'podSpec'],
  'vapc/packs/pod-security': ['podSecurityStandard'],
  [`./${HELPERS_FILE.replace(/ts$/, 'js')}`]: HELPER_NAMES,
};

/** Imports what `code` uses, into a module that is written elsewhere. The result is that module's `support`. */
export function importNamesOf(code: string, names: ModuleNames): WrittenModule['support'] {
  const used = namesIn(code);
  for (const [module, imported] of Object.entries(IMPORTS))
    for (const name of imported) if (used.has(name)) names.imported(module, name);
  return HELPER_NAMES.some((name) => used.has(name)) ? { [HELPERS_FILE]: HELPERS_TEXT } : undefined;
}

export function fieldLines(fields: Readonly<Record<string, TypeScriptCode | undefined>>): string[] {
  return Object.entries(fields).flatMap(([key, code]) =>
    code ? render([key, ': ', code.layout, ','], WIDTH).split('\n') : [],
  );
}

/** `key: ({ object }) => body,` */
export function functionLines(key: string, body: TypeScriptCode): string[] {
  const used = namesIn(oneLine(body));
  const inputs = CONTEXT.filter((name) => used.has(name));
  const parameters = inputs.length === 0 ? '()' : `({ ${inputs.join(', ')} })`;
  return render(group(`${key}: ${parameters} =>`, indent(LINE, arrowBody(body)), ','), WIDTH).split('\n');
}

export class KyvernoModule {
  private readonly resources: MatchedResources;
  private readonly patterns = new Map<UnknownKinds, string>();

  constructor(
    known: KnownKinds,
    readonly names = new ModuleNames(),
  ) {
    for (const [module, imported] of Object.entries(IMPORTS)) for (const name of imported) names.imported(module, name);
    this.resources = new MatchedResources(known, names);
  }

  /** The options `resources`, `operations` and `matchPolicy`. */
  matchingOf(places: KindsAndOperations): Record<string, TypeScriptCode | undefined> {
    const inOrder = (some: readonly Operation[]): Operation[] => OPERATIONS.filter((one) => some.includes(one));
    const operations = inOrder([...places.values()].flat());
    const served = [...places.keys()].flatMap((kind) => kind.served ?? []);
    const codes = [...places].map(([kind, own]) => {
      if (!kind.served) return word(this.patternNameOf(kind));
      const { group: apiGroup, version, plural, subresource } = kind.served;
      const isAllThatItHas =
        inOrder(own).join() === operations.filter((one) => kind.served.operations.includes(one)).join();
      const resources = [subresource ? `${plural}/${subresource}` : plural];
      return this.resources.of(
        {
          apiGroups: [apiGroup],
          apiVersions: [version],
          resources,
          operations: isAllThatItHas ? operations : inOrder(own),
        },
        operations,
      )[0]!.code;
    });
    const isUsual =
      operations.join() === 'CREATE,UPDATE' && served.every((one) => usualOperationsOf(one).includes('UPDATE'));
    // Under `Equivalent`, a request for one version would also be judged as each of the others.
    const hasVersions = served.some((one) =>
      served.some(
        (other) =>
          other.kind === one.kind &&
          other.plural === one.plural &&
          other !== one &&
          other.subresource === one.subresource,
      ),
    );
    const distinct = new Map(codes.map((code) => [oneLine(code), code]));
    const isUsualSet = [...distinct.keys()].sort().join() === PODS_AND_CONTROLLERS.toSorted().join();
    return {
      resources: isUsualSet ? word('podsAndControllers') : array([...distinct.values()]),
      operations: isUsual ? undefined : data(operations),
      matchPolicy: hasVersions ? data('Exact') : undefined,
    };
  }

  configMap(): TypeScriptCode {
    return word(this.names.imported('vapc/k8s', 'ConfigMap'));
  }

  constantLines(name: string, callee: string, argument: TypeScriptCode): string[] {
    return render([`const ${name} = `, call(word(callee), argument).layout, ';'], WIDTH).split('\n');
  }

  /** `firstLine` is where `body` starts. */
  withPreamble(body: readonly string[]): Omit<WrittenModule, 'file'> & { readonly firstLine: number } {
    const declarations = [...this.patterns].flatMap(([kinds, name]) => [patternDeclaration(kinds, name), '']);
    const imports = this.names.preamble([...declarations, ...body].join('\n'));
    const preamble = [...imports, '', ...declarations].join('\n');
    const support = preamble.includes(HELPERS_FILE.replace(/ts$/, 'js')) ? { [HELPERS_FILE]: HELPERS_TEXT } : undefined;
    return {
      text: `${preamble}\n${body.join('\n')}\n`,
      definitions: [...this.resources.used],
      support,
      firstLine: preamble.split('\n').length + 1,
    };
  }

  private patternNameOf(unknown: UnknownKinds): string {
    const wanted = unknown.kinds.some(hasWildcard)
      ? 'AnyKind'
      : unknown.kinds
          .map(pascalCase)
          .join('Or')
          .replace(/^(?![A-Z])/, 'Kind');
    if (!this.patterns.has(unknown)) this.patterns.set(unknown, this.names.claim(wanted));
    return this.patterns.get(unknown)!;
  }
}

/** A guessed plural could be wrong, and the policy would then match nothing. So all resources are matched, and `when` picks the kind. */
function patternDeclaration({ group: apiGroup, version, kinds, inferred }: UnknownKinds, name: string): string {
  const named = (text: string): string[] | undefined => (hasWildcard(text) ? undefined : [text]);
  const type = inferred.print();
  const pattern = oneLine(data({ apiGroups: named(apiGroup), apiVersions: named(version), resources: ['*'] }));
  return [
    ...(kinds.some(hasWildcard)
      ? []
      : [
          "// The CRD was not among the imported files. The type is inferred from use. Put the kind's plural in place of '*'.",
        ]),
    `type ${name} = KubernetesObject${type === 'JsonMap' ? '' : ` & ${type}`};`,
    `const ${name}: ResourcePattern<${name}> = ${pattern};`,
  ].join('\n');
}
