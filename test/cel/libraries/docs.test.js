import test from 'ava';
import { wrappers } from '#authoring';
import { codeBlocks } from '../../support/docs.js';
import { evaluate } from './table.js';

function examplesIn(language) {
  const { code } = codeBlocks('docs/cel-libraries.md').find((block) => block.language === language);
  return code
    .trim()
    .split('\n')
    .map((line) => line.split(/;? +\/\/ /));
}

test("the page's wrappers give what it says", (t) => {
  const run = (code) => new Function(...Object.keys(wrappers), `return ${code}`)(...Object.values(wrappers));
  for (const [call, result] of examplesIn('ts')) t.is(run(call), run(result), call);
});

test("the page's CEL gives what it says", (t) => {
  for (const [expression, result] of examplesIn('cel')) t.is(evaluate(expression).shown, result, expression);
});
