// Writes docs/fixture.schema.json from the schema that the fixture reader checks against.
import { writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { installedPath } from '#base';
import { fixtureFileSchema } from '#analysis/fixtures';

const filepath = installedPath('docs/fixture.schema.json');
writeFileSync(
  filepath,
  await format(JSON.stringify(fixtureFileSchema()), { ...(await resolveConfig(filepath)), filepath }),
);
