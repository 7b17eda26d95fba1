/** The findings of the mutation checks that an author has accepted, as `id` or as `id:name`. */
import { suggestName, type Diagnostic } from '#base';
import { isCompiledMutation, MUTATION_CHECKS, stepsOf, type CompiledPolicy, type MutationCheck } from '#targets';

export function accepts({ definition: { accept = {} } }: CompiledPolicy, id: MutationCheck, name: string): boolean {
  return [id, `${id}:${name}`].some((key) => isReason(accept[key]));
}

export function acceptsAll({ definition: { accept = {} } }: CompiledPolicy, id: MutationCheck): boolean {
  return isReason(accept[id]);
}

export function acceptanceHelp(id: MutationCheck, name: string): string {
  return `if this is intended, add \`accept: { '${id}:${name}': 'the reason' }\` to the mutation`;
}

/** `policies` are the names of all the policies of the project. */
export function checkAcceptances(policy: CompiledPolicy, policies: readonly string[]): Diagnostic[] {
  return Object.entries(policy.definition.accept ?? {}).flatMap(([written, reason]): Diagnostic | [] => {
    const [id, name] = written.split(/:(.*)/s);
    if (!isCompiledMutation(policy) || !MUTATION_CHECKS.some((check) => check === id)) return [];
    const [noun, known] =
      id === 'not-idempotent' ? ['step', stepsOf(policy).map((step) => step.name)] : ['policy', policies];
    const common = { id: 'bad-acceptance', severity: 'error', span: policy.source } as const;
    if (name !== undefined && !known.includes(name))
      return { ...common, message: `\`${written}\` names no ${noun}`, help: suggestName(name, known) };
    if (isReason(reason)) return [];
    return { ...common, message: `\`${written}\` gives no reason`, help: 'say why the finding does not matter here' };
  });
}

function isReason(reason: unknown): boolean {
  return typeof reason === 'string' && reason.trim() !== '';
}
