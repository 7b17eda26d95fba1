import test from 'ava';
import * as vapc from 'vapc';
import { FUNCTION_TABLE, isLibraryType, jsExportOf, jsMethodOf, successTestOf } from '#cel';
import { evaluate } from './support/evaluate.js';

const TEXTS = [
  '1Gi',
  'https://a.example/b',
  '10.0.0.1',
  '10.0.0.0/8',
  '1.2.3',
  '1h',
  '2024-07-01T12:00:00Z',
  '',
  'x y',
];
const takesOneString = ({ overload }) => overload.parameters.map(({ kind }) => kind).join() === 'string';
const onStrings = FUNCTION_TABLE.filter((row) => jsExportOf(row) && takesOneString(row));
const parsers = onStrings.filter(({ overload }) => isLibraryType(overload.result));
const shown = (name, text) => evaluate(`${name}('${text}' + '')`).shown;
const fails = (name, text) => shown(name, text).startsWith('error');

function throws(run) {
  try {
    run();
    return false;
  } catch {
    return true;
  }
}

test('a function fails where the table says so, and its JavaScript throws on the same strings', (t) => {
  for (const row of onStrings) {
    const { name, fails: rule } = row;
    for (const text of TEXTS) {
      const expected =
        rule !== 'never' &&
        (rule.unlessMatches ? !new RegExp(rule.unlessMatches).test(text) : shown(successTestOf(row), text) === 'false');
      t.is(fails(name, text), expected, `${name}('${text}')`);
      t.is(
        throws(() => vapc[jsExportOf(row)](text)),
        expected,
        `${jsExportOf(row)}('${text}')`,
      );
    }
  }
});

test('each wrapper has the methods that the table names for it', (t) => {
  for (const parser of parsers) {
    const wrapper = vapc[jsExportOf(parser)](TEXTS.find((text) => !fails(parser.name, text)));
    const methods = FUNCTION_TABLE.filter(
      (row) => jsMethodOf(row) && row.overload.parameters[0].name === parser.overload.result.name,
    );
    t.not(methods.length, 0);
    for (const row of methods) t.is(typeof wrapper[jsMethodOf(row)], 'function', `${parser.name}.${jsMethodOf(row)}`);
  }
});
