/** `audit` and `status` on several contexts. */
import test from 'ava';
import { join } from 'node:path';
import { parseDocuments } from '#base';
import { audit, status } from '#commands/index';
import { codeBlocks } from '../support/docs.js';
import { makeProject, vapc } from '../support/project.js';
import { mockServer, TOKEN } from './connection/mock-server.js';
import { deployment, lines, liveCluster, namespace, policy } from './samples.js';

const replicas = (validationActions) =>
  policy(
    'replicas',
    { expression: 'object.spec.replicas <= 5', message: 'at most 5 replicas' },
    { binding: { validationActions } },
  );

const withDeployments = (t, deployments) =>
  liveCluster(t, { '/api/v1/namespaces': [namespace('shop')], '/apis/apps/v1/deployments': deployments });

async function deadServer(t) {
  const server = await mockServer(t);
  server.stop();
  return server;
}

/** `servers` has a server for each context, and perhaps a `user` for it. */
function fleetOf(t, servers) {
  const entries = Object.entries(servers);
  const cwd = makeProject(t, {
    config: JSON.stringify({
      clusters: entries.map(([name, { url }]) => ({
        name,
        cluster: { server: url, 'insecure-skip-tls-verify': true },
      })),
      users: entries.map(([name, { user = { token: TOKEN } }]) => ({ name, user })),
      contexts: entries.map(([name]) => ({ name, context: { cluster: name, user: name } })),
    }),
    'emitted/overlays/prod/all.jsonl': lines(replicas(['Deny'])),
    'emitted/overlays/staging/all.jsonl': lines(replicas(['Warn'])),
  });
  const kubeconfig = join(cwd, 'config');
  return {
    options: { kubeconfig, policies: [join(cwd, 'emitted')], environment: 'prod' },
    run: (...args) => vapc(args, { cwd, env: { KUBECONFIG: kubeconfig } }),
    cwd,
  };
}

test('the example of the docs: each context has its environment, and a dead one loses no other', async (t) => {
  const servers = {
    'prod-eu': await withDeployments(t, [deployment('web', 9)]),
    'prod-us': await deadServer(t),
    test: await withDeployments(t, [deployment('web', 9), deployment('db', 1)]),
  };
  const args = ['audit', '-p', 'emitted', '--all-contexts', '-e', 'prod-*=prod', '-e', 'staging'];
  const { code, stdout, stderr } = await fleetOf(t, servers).run(...args);
  const shown = codeBlocks('docs/fleet.md').find(({ language }) => language === 'text').code;
  t.is(stdout.replace(servers['prod-us'].url, 'https://us.example.com'), shown);
  t.regex(stderr, /^error\[cluster\]: context prod-us: cannot reach/);
  t.is(code, 2);
});

test('a server or a credential plugin that hangs is given up, and the process ends', async (t) => {
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1',
    command: process.execPath,
    args: ['-e', 'setTimeout(() => {}, 1e6)'],
  };
  const silent = await mockServer(t, () => undefined);
  const { run } = fleetOf(t, { silent, plugin: { ...silent, user: { exec } } });
  const args = ['-p', 'emitted', '-e', 'prod', '--all-contexts', '--context-timeout', '2', '-o', 'json'];
  const { code, stdout } = await run('audit', ...args);
  const error = 'the cluster was not done after 2 s';
  t.like(JSON.parse(stdout), {
    ok: false,
    complete: false,
    contexts: [
      { context: 'plugin', ok: false, error },
      { context: 'silent', ok: false, error },
    ],
  });
  t.is(code, 2);
});

test('more contexts than run at once keep their order, and JSON adds them up', async (t) => {
  const server = await withDeployments(t, [deployment('web', 9)]);
  const names = Array.from({ length: 10 }, (_, i) => `c${9 - i}`);
  const { options } = fleetOf(t, Object.fromEntries(names.map((name) => [name, server])));
  const result = await audit({ ...options, context: [...names, 'c9', 'absent'] });
  t.deepEqual(
    result.findings.map(({ context }) => context),
    names,
  );
  t.like(result, { checked: 10, complete: false });
  t.like(result.contexts[0], { context: 'c9', environment: 'prod', ok: false, complete: true, checked: 1, denied: 1 });
  t.like(result.contexts.at(-1), { complete: false, error: 'the kubeconfig has no context `absent`' });
});

test('one context gives the form that it always gave', async (t) => {
  const { options } = fleetOf(t, { only: await withDeployments(t, [deployment('web', 9)]) });
  const result = await audit({ ...options, context: ['only'] });
  t.false('contexts' in result || 'context' in result.findings[0]);
  t.is((await audit({ ...options, allContexts: true })).contexts.length, 1);
});

test('a failed cluster shows in every format', async (t) => {
  const { run } = fleetOf(t, {
    'arn:aws:eks/Dead': await deadServer(t),
    fine: await withDeployments(t, [deployment('db', 1)]),
  });
  const output = async (format) => {
    const { code, stdout } = await run('audit', '-p', 'emitted', '-e', 'prod', '--all-contexts', '-o', format);
    t.is(code, 2);
    return stdout;
  };
  t.regex(await output('junit'), /failures="1"/);
  t.false(JSON.parse(await output('sarif')).runs[0].invocations[0].executionSuccessful);
  const reports = parseDocuments(await output('policy-report'), 'reports.yaml').map(({ value }) => value);
  t.like(reports, [
    {
      kind: 'ClusterPolicyReport',
      metadata: { annotations: { 'vapc/context': 'arn:aws:eks/Dead' } },
      summary: { error: 1 },
    },
    { kind: 'ClusterPolicyReport', metadata: { name: 'vapc-audit-fine' }, summary: { error: 0 } },
    { kind: 'PolicyReport', metadata: { labels: { 'vapc/context': 'fine' } }, summary: { pass: 1 } },
  ]);
  t.regex(reports[0].metadata.name, /^vapc-audit-arn-aws-eks-dead-[\da-f]{10}$/);
});

test('a mistake in the options stops the run before any cluster is asked', async (t) => {
  const server = await withDeployments(t, []);
  const { options } = fleetOf(t, { a: server, b: server });
  const refuses = (more, message) => t.throwsAsync(audit({ ...options, allContexts: true, ...more }), { message });
  await refuses({ environment: ['a=prod'] }, 'no environment is given for context `b`');
  await refuses({ environment: ['c=prod', 'prod'] }, '`--environment c=prod` matches none of the contexts');
  await refuses({ environment: ['prod', 'staging'] }, /several environments/);
  await refuses({ environment: ['a=prod', 'b=prd'] }, /no environment `prd`/);
  await refuses({ context: 'a' }, /either --context or --all-contexts/);
  await refuses({ allContexts: false, context: [] }, /empty list/);
  await refuses({ auditLog: ['audit.log'] }, /takes one --context/);
  await refuses({ contextTimeout: 0 }, /more than 0/);
  t.deepEqual(server.requests, []);
});

test('status compares each context with its own environment', async (t) => {
  const [live, binding] = replicas(['Deny']);
  const server = await mockServer(t, ({ path }) => {
    if (path === '/version') return { body: { gitVersion: 'v1.34.3' } };
    if (path.endsWith('/validatingadmissionpolicies')) return { body: { items: [live] } };
    return path.endsWith('/validatingadmissionpolicybindings') ? { body: { items: [binding] } } : { status: 404 };
  });
  const { options, run, cwd } = fleetOf(t, { a: server, b: server, dead: await deadServer(t) });
  const environment = ['*=prod', 'b=staging'];
  const result = await status({ root: cwd, kubeconfig: options.kubeconfig, allContexts: true, environment });
  const bindings = result.objects.filter(({ kind }) => kind === binding.kind);
  t.deepEqual(
    bindings.map(({ context, state }) => `${context} ${state}`),
    ['a in-sync', 'b differs'],
  );
  t.like(result, {
    ok: false,
    complete: false,
    contexts: [{ complete: true }, { environment: 'staging' }, { complete: false }],
  });

  const { code, stdout } = await run('status', '--context', 'a', '--context', 'dead', '-e', 'prod');
  t.regex(stdout, /\n\w+ +a \(prod\) +\d of 2 objects in sync\nerror +dead \(prod\) +cannot reach/);
  t.is(code, 2);
});
