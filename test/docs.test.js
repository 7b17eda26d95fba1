/** `vapc docs`. */
import test from 'ava';
import { docs } from '#commands/index';
import { codeBlocks } from './support/docs.js';
import { makeProject, vapc } from './support/project.js';

const json = JSON.stringify;
const deployment = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', namespace: 'shop' },
  spec: { replicas: 2, selector: {}, template: { spec: { containers: [{ name: 'app', image: 'web:1' }] } } },
};
const sectionOf = (markdown, name) => markdown.split(/^(?=## )/m).find((part) => part.startsWith(`## ${name}\n`));

const REPLICAS = {
  'vapc.config.ts': `export default { environments: { staging: { actions: ['Warn'] }, lab: { policies: { replicas: { enabled: false } } } } };`,
  'policies/replicas.ts': `import { policy } from 'vapc';
    import { Deployment } from 'vapc/k8s';
    export default policy({
      name: 'replicas',
      description: 'Nodes are scarce.',
      resources: [Deployment],
      rules: {
        few: {
          description: 'Ask the platform team for more.',
          severity: 'high',
          link: 'https://wiki.example.com/replicas',
          check: ({ object }) => object.spec.replicas <= 5,
          message: ({ object }) => \`at most 5 replicas, not \${object.spec.replicas}\`,
        },
      },
      exceptions: [{ rule: 'few', subject: { namespace: 'sale' }, reason: 'the seasonal sale', until: '2099-01-15' }],
    });`,
  'fixtures/replicas/all.yaml': json({
    defaults: { object: deployment },
    fixtures: [
      { name: 'during the sale', set: { 'metadata.namespace': 'sale', 'spec.replicas': 9 }, expect: 'allow' },
      { name: 'two replicas', expect: 'allow' },
      { name: 'nine replicas', set: { 'spec.replicas': 9 }, deny: 'few' },
    ],
  }),
};

test.serial('the example of the docs, and what an environment makes of it', async (t) => {
  const root = makeProject(t, REPLICAS);
  const page = codeBlocks('docs/catalogue.md').find(({ language }) => language === 'markdown').code;
  const { code, stdout } = await vapc(['docs'], { cwd: root });
  t.is(sectionOf(stdout, 'replicas'), page.replaceAll('~~~', '```'));
  t.is(code, 0);

  const { markdown: staging } = await docs({ root, environment: 'staging' });
  t.regex(
    staging,
    /^# Admission policies in staging\n[^]*\| Deployment \| warns \|[^]*\*\*Allowed with a warning:\*\* nine/,
  );
  t.notRegex(staging, /denies|refused/i);
  const { markdown: lab } = await docs({ root, environment: 'lab' });
  t.regex(lab, /- \*\*Off\*\*/);
  t.notRegex(lab, /### Examples/);
  await t.throwsAsync(docs({ root, environment: 'prod' }), { message: 'there is no environment `prod`' });
});

const ODD = '# a | <b>x</b> [c](http://d) ![e](f) `g` *h* &amp; {{i}}\n\n- j\n```';
const PASSWORD = 'correct-horse-battery';

test.serial(
  "users' text stays text, no Secret is shown, and mutations and a rule's own actions are described",
  async (t) => {
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 's', annotations: { copy: PASSWORD, note: '```' } },
      stringData: { pin: '42', password: PASSWORD },
    };
    const root = makeProject(t, {
      'vapc.config.ts': `export default { kubernetes: '1.36' };`,
      'policies/all.ts': `import { mutation, policy } from 'vapc';
      import { Deployment, Secret } from 'vapc/k8s';
      export default [
        policy({ name: 'secrets', description: ${json(ODD)}, resources: [Secret], rules: {
          noCopy: {
            check: ({ object }) => !object.metadata.annotations?.['copy'] || !object.metadata.annotations?.['note'] || !object.data?.['pin'],
            message: ({ object }) => \`<i>not</i> \${object.metadata.annotations?.['copy']}\`,
          },
          typed: { actions: ['Warn'], check: ({ object }) => object.type !== 'old' },
        } }),
        mutation({ name: 'tidy', resources: [Deployment], steps: {
          history: { description: 'Keeps etcd small.', edit({ object }) { object.spec.revisionHistoryLimit = 3; } },
        } }),
      ];`,
      'fixtures/secrets/all.yaml': json({
        defaults: { object: secret },
        fixtures: [
          { name: ODD, deny: 'noCopy' },
          { name: 'no copy', remove: 'metadata.annotations.copy', expect: 'allow' },
        ],
      }),
      'fixtures/tidy/all.yaml': json({
        name: 'the default',
        object: deployment,
        becomes: { set: { 'spec.revisionHistoryLimit': 3 } },
      }),
    });
    const { markdown } = await docs({ root });
    const secrets = sectionOf(markdown, 'secrets');
    const prose = secrets.replace(/^(`{3,})yaml\n[^]*?^\1$/gm, '');
    t.true(
      prose.includes(
        '\\# a \\| \\<b\\>x\\</b\\> \\[c\\](http\\://d) !\\[e\\](f) \\`g\\` \\*h\\* \\&amp; \\{\\{i\\}\\}\n\n\\- j',
      ),
    );
    t.notRegex(prose, /(?<!\\)(?:<|```)/);
    t.regex(secrets, /^````yaml$/m);

    for (const value of [PASSWORD, btoa(PASSWORD), btoa('42')]) t.false(markdown.includes(value));
    t.regex(secrets, /pin: REDACTED[^]*not\\<\/i\\> REDACTED/);
    t.regex(secrets, /- `noCopy` \(denies\)[^]*- `typed` \(warns\)/);
    t.regex(
      sectionOf(markdown, 'tidy'),
      /- `history` \(changes\): Keeps etcd small\.[^]*```diff\n- spec.revisionHistoryLimit: 10\n\+ spec.revisionHistoryLimit: 3\n```/,
    );
  },
);
