import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** The folders of compiler/, lowest first. A folder imports only from the rows above its own. */
const LAYERS = [
  ['values', 'diagnostics'],
  ['api', 'input', 'cache'],
  ['cel', 'schema', 'rules', 'reports'],
  ['admission'],
  ['language'],
  ['project', 'fixtures'],
  ['prove', 'lint', 'emit', 'cluster', 'import'],
  ['solve'],
  ['build'],
  ['cli', 'testing'],
];

const oneWayImports = LAYERS.flatMap((layer, depth) =>
  layer.map((folder) => {
    const forbidden = LAYERS.slice(depth)
      .flat()
      .filter((other) => other !== folder);
    const pattern = { regex: `^(\\.\\./)+(${forbidden.join('|')})/`, message: `${folder}/ lies below that folder.` };
    return { files: [`compiler/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns: [pattern] }] } };
  }),
);

export default defineConfig(
  { ignores: ['dist/', 'coverage/', '.ci/tools/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: ['error', 'smart'], 'prefer-const': 'error' } },
  { files: ['**/*.js'], rules: { 'no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  {
    files: ['**/*.ts'],
    extends: [typescript.configs.recommended],
  },
  {
    files: ['compiler/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  {
    files: ['compiler/**/*.ts'],
    ignores: ['compiler/cli/**'],
    rules: {
      'no-console': 'error',
      'no-restricted-properties': [
        'error',
        ...['exit', 'exitCode', 'stdout', 'stderr'].map((property) => ({
          object: 'process',
          property,
          message: 'Only cli/ prints or exits.',
        })),
      ],
    },
  },
  oneWayImports,
);
