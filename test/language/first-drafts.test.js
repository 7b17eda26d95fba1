import test from 'ava';
import { DRAFTS } from './first-drafts.js';
import { bothWays, SPEC } from './support.js';

const TEXTS = [
  ...[
    '',
    'nginx',
    'nginx:latest',
    'ghcr.io/a/b:v1@sha256:ab',
    'r.io:5000/App',
    'a:1@b/c',
    'v1.22.3',
    '1.9.0-rc.1+b',
    '0.9.1',
  ],
  ...[
    '123456789012.dkr.ecr.eu-west-1.amazonaws.com/a',
    '*.a.web.example.com',
    'web.example.com',
    'a-.b',
    'a.-b',
    '[::1]:80',
  ],
  ...[
    '172.20.0.1',
    '172.32.0.1',
    'https://a.example.com/x',
    'a@example.com ; b@example.com,',
    'x=1,team=a',
    'team=',
    ' 24 h',
  ],
  ...[
    '2d',
    'see OPS-12.',
    ' My  App! ',
    'a;\r\n root /; # x',
    'system:serviceaccount:kube-system:a',
    '* * * * *',
    '@daily',
  ],
  ...['TZ=UTC */2 * * * *', '0-30/10  1,5 * * 1', '0 1,7 * * *', '5Mi 20Gi', '8Gi'],
];

for (const [title, draft] of Object.entries(DRAFTS)) {
  test(title, (t) => {
    const { inCel, inJavaScript, cel } = bothWays((spec) => draft(spec.name));
    const verdicts = (side) => Object.fromEntries(TEXTS.map((name) => [name, side({ ...SPEC, name })]));
    t.deepEqual(verdicts(inCel), verdicts(inJavaScript));
    t.deepEqual([...new Set(Object.values(verdicts(inCel)))].sort(), [false, true]);
    t.true(cel.length < 1200, cel);
  });
}
