/** The commands whose output at the release is in output/NAME.json, with the exit code that each had. */
export const COMMANDS = {
  build: { code: 0, args: 'build' },
  test: { code: 0, args: 'test --coverage' },
  mutate: { code: 1, args: 'test backups --mutate' },
  lint: { code: 0, args: 'lint' },
  diff: { code: 0, args: 'diff policies/backups.ts looser/backups.ts' },
  replay: { code: 0, args: 'replay fixtures/backups/review.yaml --policies emitted --cluster crd.yaml' },
  explain: { code: 0, args: 'explain backup.yaml' },
  eval: { code: 0, args: 'eval object.metadata.name --object backup.yaml' },
  audit: { code: 1, args: 'audit backup.yaml' },
};
