/**
 * Checks the reader of Go source: makes the table of one release from its server and from its source, and compares.
 *
 *     node scripts/k8s/compare-inputs.js 1.34 1.34/bin 1.34/src
 */
import { isDeepStrictEqual } from 'node:util';
import { buildModel } from './model.js';
import { readServerRelease } from './server-release.js';
import { readSourceRelease } from './source-release.js';

const [version, binaries, source] = process.argv.slice(2);
const [fromServer, fromSource] = [await readServerRelease(binaries, version), readSourceRelease(source, version)]
  .map((release) => buildModel([release]))
  .map(factsOf);

const places = [...new Set([...fromServer.keys(), ...fromSource.keys()])];
const different = places.filter((place) => !isDeepStrictEqual(fromServer.get(place), fromSource.get(place)));
for (const place of different) {
  console.log(
    `${place}\n  server ${JSON.stringify(fromServer.get(place))}\n  source ${JSON.stringify(fromSource.get(place))}`,
  );
}
console.log(`${places.length} resources and fields, ${different.length} different`);
process.exitCode = different.length === 0 ? 0 : 1;

function factsOf({ resources, types }) {
  return new Map([
    ...resources.map((each) => [[each.group, each.version, each.plural, each.subresource].join('/'), each]),
    ...Object.entries(types).flatMap(([type, fields]) =>
      Object.entries(fields).map(([name, field]) => [`${type}.${name}`, field]),
    ),
  ]);
}
