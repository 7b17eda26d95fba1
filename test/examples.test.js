/** examples/ is where each authoring option is tried as a user would. CI also verifies it on real servers. */
import test from 'ava';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ts } from 'ts-morph';
import { loadProject } from '#commands/build/project';
import { testProject } from '#commands/build/test';
import { allDiagnostics } from '#base';
import { importModule } from '#language/load';
import { makeProject, ROOT } from './support/project.js';

/** The interfaces that authors write against, by name. They are read from the source, so that a new option is noticed. */
const INTERFACES = new Map(
  ['authoring', 'k8s/api']
    .flatMap((folder) =>
      readdirSync(join(ROOT, 'compiler', folder)).map((name) => join(ROOT, 'compiler', folder, name)),
    )
    .filter((file) => /(?<!\.gen)\.ts$/.test(file))
    .flatMap((file) => ts.createSourceFile(file, readFileSync(file, 'utf8'), ts.ScriptTarget.Latest).statements)
    .filter(ts.isInterfaceDeclaration)
    .map((node) => [node.name.text, node]),
);

function fieldsOf(name) {
  const { members, heritageClauses = [] } = INTERFACES.get(name);
  const inherited = heritageClauses
    .flatMap(({ types }) => types)
    .flatMap(({ expression }) => fieldsOf(expression.text));
  return [...new Set([...members.map((member) => member.name.text), ...inherited])];
}

test('the examples pass their checks, and use every authoring option and every part of the context', async (t) => {
  const root = makeProject(t);
  cpSync(join(ROOT, 'examples'), root, { recursive: true, filter: (path) => basename(path) !== 'node_modules' });
  const project = await loadProject({ root, typeCheck: false });
  t.true(project.policies.length >= 15);
  t.deepEqual(allDiagnostics(await testProject(project, { solver: false })), []);

  const policies = project.policies.map(({ definition }) => definition);
  const within = (owners, key) => owners.flatMap((owner) => Object.values(owner[key] ?? {}));
  const environments = within([(await importModule(join(root, 'vapc.config.ts'))).default], 'environments');
  const overrides = within(environments, 'policies');
  for (const [fields, uses] of [
    [fieldsOf('PolicySpec'), policies],
    [fieldsOf('Rule'), within(policies, 'rules')],
    [fieldsOf('Binding'), within(policies, 'bindings')],
    [fieldsOf('Exception'), within(policies, 'exceptions')],
    [fieldsOf('ExceptionSubject'), within(policies, 'exceptions').map(({ subject }) => subject)],
    [fieldsOf('Environment'), environments],
    [fieldsOf('PolicyOverride'), overrides],
    [['denies', 'admits', 'acceptUnknown'], within(policies, 'invariants')],
  ]) {
    const unused = fields.filter((field) => !uses.some((use) => use[field] !== undefined));
    t.deepEqual(unused, [], `of ${fields.join(', ')}`);
  }
  t.deepEqual(new Set(within(policies, 'operations')), new Set(['CREATE', 'UPDATE', 'DELETE', 'CONNECT']));

  const specs = project.policies.map(({ manifest }) => manifest.spec);
  const celOf = (list, key = 'expression') => within(specs, list).map((entry) => entry[key] ?? '');
  const checks = [...celOf('validations'), ...celOf('variables')];
  const texts = [...celOf('validations', 'messageExpression'), ...celOf('auditAnnotations', 'valueExpression')];
  const all = [...checks, ...texts, ...celOf('matchConditions')];
  for (const [name, before, expressions] of [
    ['Context', '(?<!\\.)', checks],
    ['ConditionContext', '(?<!\\.)', celOf('matchConditions')],
    ['MessageContext', '(?<!\\.)', texts],
    ['Request', 'request\\)?\\.\\??', all],
    ['UserInfo', 'userInfo\\)?\\.\\??', all],
  ]) {
    const isRead = (field) => expressions.some((cel) => new RegExp(`${before}\\b${field}\\b`).test(cel));
    t.deepEqual(
      fieldsOf(name).filter((field) => !isRead(field)),
      [],
      `of ${name}`,
    );
  }
});

test('the project for upgraded clusters has all the same policies, and uses each option of a mutation', async (t) => {
  const root = makeProject(t);
  const filter = (path) => basename(path) !== 'node_modules';
  cpSync(join(ROOT, 'examples'), root, { recursive: true, verbatimSymlinks: true, filter });
  const project = await loadProject({ root: join(root, 'upgraded'), typeCheck: false });
  const names = project.policies.map(({ definition }) => definition.name);
  const fleet = readdirSync(join(root, 'fixtures')).filter((name) => name !== 'cluster');
  t.deepEqual(
    fleet.filter((name) => !names.includes(name)),
    [],
  );

  const mutations = project.policies.map(({ definition }) => definition).filter(({ steps }) => steps);
  t.deepEqual(
    allDiagnostics(await testProject(project, { solver: false, policies: mutations.map(({ name }) => name) })),
    [],
  );
  for (const option of ['operations', 'reinvocationPolicy', 'exceptions'])
    t.true(
      mutations.some((each) => each[option]),
      option,
    );
});
