/** What to write in the place of a well-known package's function that cannot be translated. */
import type { PackageExport } from '#language/load';

/** Each pattern is tried on the import's specifier and the function's name, as in `lodash isEqual`. */
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/equal|dequal/i, 'use `equal` from vapc: `equal(a, b)`'],
  [/semver|compare-versions/, "use `semver` from vapc: `isSemver(text) && !semver(text).isLessThan(semver('1.2.0'))`"],
  [
    /^(ms|parse-duration) /,
    "use `duration` from vapc, which has units up to hours: `duration(text).isLessThan(duration('24h'))`",
  ],
  [/^(bytes|filesize-parser|xbytes) /, "use `quantity` from vapc: `quantity(text).isLessThan(quantity('1Gi'))`"],
  [
    /^(ipaddr|ip-|is-ip|is-cidr|netmask|ip )| isIP/,
    "use `cidr` from vapc: `isIP(text) && cidr('10.0.0.0/8').containsIP(text)`",
  ],
  [
    /^(dayjs|date-fns|moment|luxon)/,
    "use `timestamp` from vapc: `timestamp(text).isLessThan(timestamp('2030-01-01T00:00:00Z'))`",
  ],
  [/url/i, "use `url` from vapc: `isURL(text) && url(text).getScheme() === 'https'`"],
  [/^(mini|micro|pico)match|^matcher/, 'use a regular expression: `/^registry\\.example\\.com\\/[^/]+$/.test(text)`'],
  [/ (get|has)$/, 'use optional chaining: `object?.metadata?.labels`'],
  [/ isEmpty$/, 'count the keys or elements: `Object.keys(labels).length === 0`'],
  [/ (uniq|uniqBy|unique)$/, 'use a `Set`: `new Set(list).size === list.length`'],
  [/ (difference|without)$/, 'use `filter`: `list.filter((each) => !others.includes(each))`'],
  [/ intersection$/, 'use `filter`: `list.filter((each) => others.includes(each))`'],
  [/ (sum|sumBy)$/, 'use `reduce`: `numbers.reduce((sum, each) => sum + each, 0)`'],
];

export function adviceFor(origin: PackageExport | undefined): string | undefined {
  return origin && ADVICE.find(([pattern]) => pattern.test(`${origin.specifier} ${origin.name}`))?.[1];
}
