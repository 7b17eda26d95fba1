// Writes docs/fixture.schema.json from the schema that the fixture reader checks against.
import { writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { fixtureFileSchema } from '#compiler/analysis/fixtures/format.js';
import { installedPath } from '#compiler/base/installation.js';

const filepath = installedPath('docs/fixture.schema.json');
writeFileSync(
  filepath,
  await format(JSON.stringify(fixtureFileSchema()), { ...(await resolveConfig(filepath)), filepath }),
);
