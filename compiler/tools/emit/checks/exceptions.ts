import { suggestName, type Diagnostic } from '#base';
import { formats } from '#k8s/values';
import { environmentGroupsOf, type CompiledPolicy } from '#targets';
import { daysLeft, describeException, type Config } from '#analysis/project';

const DAYS_OF_NOTICE = 14;

export function checkExceptions(policy: CompiledPolicy, config: Config, now: Date): Diagnostic[] {
  return [
    ...checkDates(policy, now),
    ...checkWildcards(policy),
    ...checkSubjects(policy),
    ...checkEnvironmentNames(policy, config),
  ];
}

function checkEnvironmentNames({ definition, source }: CompiledPolicy, config: Config): Diagnostic[] {
  const known = Object.keys(config.environments);
  return environmentGroupsOf(definition)
    .flat()
    .filter((name) => !known.includes(name))
    .map((name) => ({
      id: 'environment',
      severity: 'error',
      message: `${definition.name}: an exception is for the environment \`${name}\`, but the config has none of that name`,
      span: source,
      help: known.length > 0 ? suggestName(name, known) : 'name it in vapc.config.ts',
    }));
}

/** Only a warning, since a few kinds, such as ClusterRole, can have a `*` in their names. */
function checkWildcards({ definition, source }: CompiledPolicy): Diagnostic[] {
  return (definition.exceptions ?? []).flatMap((exception) =>
    (['name', 'namespace'] as const)
      .filter((field) => String(exception.subject[field]).includes('*'))
      .map((field): Diagnostic => {
        const prefix = /^([^*]+)\*$/.exec(exception.subject.name ?? '')?.[1] ?? '…';
        return {
          id: 'exception-wildcard',
          severity: 'warning',
          message: `${definition.name}: in ${describeException(exception)}, \`*\` is an ordinary character and no wildcard`,
          span: source,
          help:
            field === 'name'
              ? `write \`namePrefix: '${prefix}'\`; a workload's own name already covers its ReplicaSets, Jobs and Pods`
              : 'to cover several namespaces, use `namespaceLabels`',
        };
      }),
  );
}

/** An undefined field, as from an unset environment variable, widens the exception. An invalid label makes it cover nothing. */
function checkSubjects({ definition, source }: CompiledPolicy): Diagnostic[] {
  return (definition.exceptions ?? []).flatMap((exception) => {
    const { subject } = exception;
    const unset = Object.keys(subject).filter((field) => subject[field as keyof typeof subject] === undefined);
    const invalidLabels = [subject.labels, subject.namespaceLabels]
      .flatMap((labels) => Object.entries(labels ?? {}))
      .filter(([key, value]) => [...formats.qualifiedName(key), ...formats.labelValue(value)].length > 0);
    return [
      ...unset.map((field) => `\`${field}\` is undefined, so the exception holds for any ${field}`),
      ...invalidLabels.map((label) => `\`${label.join('=')}\` is no valid label, so the exception covers nothing`),
    ].map((problem): Diagnostic => {
      const message = `${definition.name}: in ${describeException(exception)}, ${problem}`;
      return { id: 'exception-subject', severity: 'warning', message, span: source };
    });
  });
}

function checkDates({ definition, source }: CompiledPolicy, now: Date): Diagnostic[] {
  return (definition.exceptions ?? []).flatMap((exception): Diagnostic | [] => {
    const days = daysLeft(exception, now);
    const subject = `${definition.name}: ${describeException(exception)}`;
    const common = { span: source, notes: [{ message: `its reason: ${exception.reason}` }] };
    if (days === undefined) {
      const help = "write its last day as `until: 'YYYY-MM-DD'`";
      return { id: 'exception-date', severity: 'error', message: `${subject} has no valid end date`, ...common, help };
    }
    const help = 'remove the exception, or give it a later `until`';
    if (days < 0) {
      const message = `${subject} ended on ${exception.until}`;
      return { id: 'exception-expired', severity: 'error', message, ...common, help };
    }
    if (days > DAYS_OF_NOTICE) return [];
    const when = ['today', 'tomorrow'][days] ?? `in ${days} days`;
    const message = `${subject} ends ${when}, on ${exception.until}; after that the build fails`;
    return { id: 'exception-expiring', severity: 'warning', message, ...common, help };
  });
}
