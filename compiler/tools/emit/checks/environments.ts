import { describePath, suggestName, type Diagnostic, type Path } from '#base';
import type { Environment } from '#authoring';
import { bindingConflicts, bindingNamesOf, expressionsOf, targetOf, type CompiledPolicy } from '#targets';
import { spanInConfig, type Config, type ConfigFault } from '#analysis/project';
import { inEnvironment, overrideFor } from '../environment.js';

type Finding = ConfigFault & { readonly severity?: 'warning' };

export function checkEnvironments(policies: readonly CompiledPolicy[], config: Config): Diagnostic[] {
  const names = policies.map(({ definition }) => definition.name);
  return Object.entries(config.environments).flatMap(([name, environment]) => {
    const findings: Finding[] = [
      ...unknownNames(environment.policies, names, 'policy', ['policies']),
      ...policies.flatMap((policy) => checkPolicy(policy, environment)),
    ];
    return findings.map(({ path, message, help, severity }) => ({
      id: severity === 'warning' ? 'mixed-stage' : 'environment',
      severity: severity ?? 'error',
      message: `environment \`${name}\`: ${message}`,
      span: spanInConfig(config.file, ['environments', name, ...path]),
      help,
    }));
  });
}

function unknownNames(given: object | undefined, known: readonly string[], kind: string, path: Path): ConfigFault[] {
  return Object.keys(given ?? {})
    .filter((name) => !known.includes(name))
    .map((name) => ({
      path: [...path, name],
      message: `there is no ${kind} \`${name}\``,
      help: suggestName(name, known),
    }));
}

function checkPolicy(policy: CompiledPolicy, environment: Environment): Finding[] {
  const { name, params } = policy.definition;
  const target = targetOf(policy.manifest);
  const path = ['policies', name];
  const override = overrideFor(environment, policy);
  const bindingNames = bindingNamesOf(policy.definition);
  const findings: Finding[] = unknownNames(override.bindings, bindingNames, 'binding', [...path, 'bindings']);

  const parts = [override, ...Object.values(override.bindings ?? {})];
  if (params === undefined && (override.paramObjects || parts.some(({ paramRef }) => paramRef))) {
    findings.push({ path, message: `${name} is given params, but its definition has no \`params\`` });
  }
  if (!target.withActions && parts.some(({ actions }) => actions)) {
    const message = `${name} is given \`actions\`, but a ${target.bindingKind} has none`;
    findings.push({ path, message, help: 'roll it out by `enabled` or by a `namespaceSelector`' });
  }

  for (const { message, help } of parts.flatMap((part) => bindingConflicts(policy.definition, part)))
    findings.push({ path, message, help });

  const { manifest, bindings } = inEnvironment(policy, environment);
  for (const binding of bindings) {
    for (const problem of target.validateBinding(binding, policy.kubernetes)) {
      const refusal = `${describePath(problem.path)}: ${problem.message}`;
      findings.push({ path, message: `the server would refuse the binding ${binding.metadata.name}: ${refusal}` });
    }
  }

  // `failurePolicy` belongs to the policy, so it cannot be `Ignore` for some of the bindings alone.
  const isMixed =
    parts.some(({ actions }) => actions) && bindings.some(target.canDeny) && !bindings.every(target.canDeny);
  if (
    isMixed &&
    manifest.spec.failurePolicy !== 'Ignore' &&
    (params || expressionsOf(policy, 'annotation').length > 0)
  ) {
    findings.push({
      path,
      severity: 'warning',
      message: `a binding of ${name} denies, so its other bindings deny too if the param kind is not served or an audit annotation fails`,
      help: 'give all its bindings the same stage, or make a policy for each stage',
    });
  }
  return findings;
}
