import test from 'ava';
import { codeBlocks } from '../support/docs.js';
import { makeProject, vapc } from '../support/project.js';
import { evaluate } from './support/evaluate.js';

test('prints the value of one expression, of any type', async (t) => {
  const cwd = makeProject(t, { 'pod.yaml': 'spec: {replicas: 2}' });
  const result = await vapc(['eval', '[object.spec.replicas + 1]', '--object', 'pod.yaml'], { cwd });
  t.deepEqual(result, { code: 0, stdout: '[3]\n', stderr: '' });
});

test('gives JSON that keeps large integers and whole doubles', async (t) => {
  const { stdout } = await vapc(['eval', '-o', 'json', `[dyn(9007199254740993), dyn(2.0), dyn(b'a'), dyn({1: 2u})]`]);
  t.is(stdout, `{"value":[9007199254740993,2.0,"b'a'",{"1":2}],"cost":0}\n`);
});

test('exits 1 for an error at run time, and 2 for an expression that is refused', async (t) => {
  t.like(await vapc(['eval', '1 / 0']), { code: 1, stdout: '', stderr: 'error[cel-runtime]: division by zero\n\n' });
  const { code, stderr } = await vapc(['eval', '--kubernetes', '1.30', `isIP('::1')`]);
  t.is(code, 2);
  t.regex(stderr, /^error\[cel-compile\]: .*undeclared reference to 'isIP'[^]*1\.31 is the first version that does/);
});

test('a broken line of a batch is named', async (t) => {
  const cwd = makeProject(t, { 'a.jsonl': '{"expression": "true"}\n{"expression": 1}\n' });
  const { code, stdout, stderr } = await vapc(['eval', '--batch', 'a.jsonl'], { cwd });
  t.deepEqual([code, stdout], [2, '{"value":true,"cost":0}\n']);
  t.regex(stderr, /^a\.jsonl:2:\d+ error\[bad-batch-line\]: each line must be an object with a string `expression`/);
});

test('needs an expression or a batch', async (t) => {
  t.like(await vapc(['eval']), { code: 2, stderr: 'error[usage]: give either an expression or --batch\n\n' });
});

test("the manual's batch gives the answers shown", async (t) => {
  const [lines, answers] = codeBlocks('docs/cel.md').filter(({ language }) => language === 'jsonl');
  t.deepEqual(await vapc(['eval', '--batch', '-'], { input: lines.code }), {
    code: 0,
    stdout: answers.code,
    stderr: '',
  });
});

test("the manual's expressions have the values and costs shown", (t) => {
  const blocks = codeBlocks('docs/cel.md').filter(({ language }) => language === 'cel');
  for (const line of blocks.flatMap(({ code }) => code.trim().split('\n'))) {
    const expected = line.split(' // ')[1];
    const { shown, cost } = evaluate(line);
    t.is(expected.startsWith('costs') ? `costs ${cost}` : shown, expected, line);
  }
});
