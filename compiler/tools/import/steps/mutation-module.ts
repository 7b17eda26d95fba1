/** The text of a module of imported mutations. */
import { stringLiteral } from '#k8s/schema';
import type { ImportedRule, ModulePart, PolicyTranslation, WrittenModule } from '../format.js';
import { camelCase, unique } from '../names.js';
import { indented, stepLines } from './block.js';

export interface ImportedStep {
  /** The name of the original rule. */
  readonly rule: string;
  readonly name: string;
  readonly body: readonly string[];
}

export interface ImportedMutation {
  readonly name: string;
  /** The lines of its matching, params and so on. */
  readonly options: readonly string[];
  readonly steps: readonly ImportedStep[];
}

export const stepNameOf = (rule: string): string =>
  camelCase(rule)
    .replace(/^(?![a-z])/, 'step')
    .slice(0, 50);

/** Whether one of these paths of a Pod is fixed once the Pod exists. */
export const editsFixedPodField = (paths: Iterable<string>): boolean =>
  [...paths].some(
    (path) => /^spec\b/.test(path) && !/ontainers\.image$|^spec\.(activeDeadlineSeconds|tolerations)$/.test(path),
  );

/** A Pod's AppArmor annotations are as fixed as its spec. Their keys are computed, so no edited path shows them. */
export const namesAppArmorAnnotation = (body: readonly string[]): boolean =>
  body.some((line) => line.includes('container.apparmor.security.beta.kubernetes.io/'));

export const podUpdateWarning = (rule: string): [message: string, help: string] => [
  `${rule} is not run on the UPDATE of a Pod: it edits a field that cannot change, so the server would refuse every update of an older Pod`,
  'nothing needs doing: new Pods and workloads are mutated as before',
];

/** `describing` are the lines of the options that all of the mutations share. */
export function mutationsText(
  file: string,
  describing: readonly string[],
  mutations: readonly ImportedMutation[],
  withPreamble: (body: readonly string[]) => Omit<WrittenModule, 'file'> & { readonly firstLine: number },
): Pick<PolicyTranslation, 'modules' | 'imported' | 'kubernetes'> {
  const isList = mutations.length > 1;
  const isShared = isList && describing.length > 0;
  const lines = [
    ...(isShared ? ['const about = {', ...indented(describing), '} as const;', ''] : []),
    ...(isList ? ['export default ['] : []),
  ];
  const add = (more: readonly string[]): void => void lines.push(...(isList ? indented(more) : more));
  const parts: ModulePart[] = [];
  const became = new Map<string, ImportedRule['became'][number][]>();
  for (const { name: policy, options, steps } of mutations) {
    add([
      `${isList ? '' : 'export default '}mutation({`,
      ...indented([
        `name: ${stringLiteral(policy)},`,
        ...(isShared ? ['...about,'] : describing),
        ...options,
        'steps: {',
      ]),
    ]);
    const taken = new Set<string>();
    for (const { rule, name: wanted, body } of steps) {
      const name = unique(wanted, (one) => taken.has(one));
      taken.add(name);
      const firstLine = lines.length;
      add(indented(indented(stepLines(name, body))));
      parts.push({ key: rule, firstLine, lastLine: lines.length - 1 });
      became.set(rule, [...(became.get(rule) ?? []), { file, policy, rule: name }]);
    }
    add(['  },', isList ? '}),' : '});']);
  }
  const { firstLine: offset, ...module } = withPreamble([...lines, ...(isList ? ['];'] : [])]);
  return {
    modules: [
      {
        ...module,
        file,
        parts: parts.map(({ key, firstLine, lastLine }) => ({
          key,
          firstLine: firstLine + offset,
          lastLine: lastLine + offset,
        })),
      },
    ],
    imported: [...became].map(([rule, targets]) => ({ rule, became: targets })),
    kubernetes: '1.34',
  };
}
