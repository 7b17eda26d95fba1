import test from 'ava';
import { codeBlocks } from '../support/docs.js';
import { compile } from './support.js';

for (const { heading, code } of codeBlocks('docs/rules.md').filter(({ language }) => language === 'ts')) {
  test(`the example under "${heading}" compiles`, async (t) => {
    t.not((await compile(code)).length, 0);
  });
}
