import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** The groups of compiler/, lowest first. A group imports only from those before it. */
const GROUPS = ['base', 'k8s', 'cel', 'authoring', 'language', 'targets', 'analysis', 'tools', 'commands', 'cli'];

const oneWayImports = GROUPS.slice(0, -1).map((group, depth) => {
  const pattern = {
    regex: `^(\\.\\./)+(${GROUPS.slice(depth + 1).join('|')})/`,
    message: `${group}/ lies below that group.`,
  };
  return { files: [`compiler/${group}/**`], rules: { 'no-restricted-imports': ['error', { patterns: [pattern] }] } };
});

export default defineConfig(
  { ignores: ['dist/', 'coverage/', '.ci/tools/', 'test/released/project/'] },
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
