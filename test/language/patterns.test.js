import test from 'ava';
import { comparePatterns, firstDifference } from './patterns.js';

test('generated patterns give the same groups, pieces and replacements as in JavaScript', (t) => {
  const { pairs, differences } = comparePatterns({ seed: 7, programs: 50, inputs: 60 });
  t.deepEqual(differences, []);
  t.true(pairs > 1200);
});

const NAMES = [
  ...['', ' ', 'a', 'nginx:1.2', 'r.io/a/b:1@sha256:ab', 'r.io:5000/a', 'a:b/c', 'a@c/d:e', 'a/', 'v1.22.3-rc.1+b'],
  ...[
    ' */5  0 * * 1-5 ',
    'a , b,,c ,',
    ',',
    'team=a,x=b',
    'myteam=a,team=',
    '--My App--',
    'kube-x',
    'x-',
    '90ms',
    'é😀 :é',
  ],
];
const allGroups = (pattern) => `(s.name.match(${pattern}) ?? []).map((group) => \`<\${group}>\`).join('')`;
const eachGroup = (pattern, count) =>
  Array.from({ length: count }, (_, i) => `\`\${s.name.match(${pattern})?.[${i + 1}]}\``);

for (const source of [
  ...eachGroup(/^(?:([^/]+)\/)?([^:@]+)(?::([^@]+))?(?:@(.+))?$/, 4),
  ...eachGroup(/^v?(\d+)\.(\d+)\.(\d+)(?:-([\w.-]+))?/, 4),
  allGroups(/^(.+?)(?::([^:/]+))?$/),
  allGroups(/(?:^|,)team=([^,]*)(?:,|$)/),
  allGroups(/^(?!kube-)(\w+)-/),
  allGroups(/^(\d+)(ms|m|s)$/),
  '`${(s.name.match(/(?<a>a)/) ?? s.name.match(/(?<a>x)/))?.groups.a}`',
  '`${/^((?!ng).)*$/.test(s.name)}`',
  ...[/\s+/, /[\s,]/, /\s*,\s*/, /[:@]/, /\r?\n/, /, ?/].map((pattern) => `s.name.split(${pattern}).join('|')`),
  ...[/\s+/, /[\s,]/].flatMap((pattern) => [1, 2].map((n) => `s.name.split(${pattern}).slice(${n}).join('|')`)),
  allGroups(/^v?(\d+)\.(\d+)(.*)?$/),
  allGroups(/:(?!1\.2$)([\w.-]+)$/),
  allGroups(/^r\.io\/(?!b)(.+)/),
  's.name.replace(/-(\\w)/g, (_, letter) => letter.toUpperCase())',
  "s.name.replace(/[.*+]/g, '\\\\$&')",
  "`${s.name}:z`.replace(':', `$$$&$a$'$\\`${s.name}$`)",
  "s.name.toLowerCase().replace(/[^a-z0-9]+/g, '-').replace(/^-+|-+$/g, '')",
  "s.name.replace(/^(?<name>.*):(.*)$/, '$2 of $<name>')",
  's.name.substr(-3, 2) + s.name.substr(1, -1)'.replaceAll('s.name', "s.name.replace('😀', '')"),
]) {
  test(source, (t) => {
    t.is(firstDifference(source, NAMES), undefined);
  });
}
