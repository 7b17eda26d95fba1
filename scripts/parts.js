/**
 * The parts of compiler/, lowest first. A part imports only from those before it, and only what their index.ts exports,
 * as `#k8s/values`. The linter checks this. Each command is imported by itself, as `#commands/build`, so that a run
 * loads only what its command needs.
 */
export const PARTS = [
  'base',
  'k8s/api',
  'k8s/kinds',
  'k8s/values',
  'k8s/schema',
  'k8s/admission',
  'cel',
  'authoring',
  'language/load',
  'language/check',
  'language',
  'targets',
  'targets/compile',
  'analysis/project',
  'analysis/fixtures',
  'analysis/checks',
  'analysis/second-opinion',
  'analysis/lint',
  'analysis/solve',
  'tools/emit',
  'tools/cluster',
  'tools/import',
  'commands',
  'cli',
];

/** The part that holds a file, given by its path from compiler/. */
export function partOf(path) {
  return PARTS.filter((part) => path.startsWith(`${part}/`)).sort((a, b) => b.length - a.length)[0];
}
