/** Expressions over two texts, `A` and `B`, each with the texts to try it on: near misses of what it parses. */
import fc from 'fast-check';

const oneOf = (words) => fc.constantFrom(...words.split(' ').map((word) => word.replaceAll('␣', ' ')));
const joined = (words, maxLength) => fc.array(oneOf(words), { maxLength, size: 'max' }).map((parts) => parts.join(''));
const sequence = (...slots) => fc.tuple(...slots.map(oneOf)).map((parts) => parts.join(''));

/** One of `examples`, as it is or with one of `pieces` put in or put over a character. */
const nearly = (examples, pieces) =>
  fc.tuple(oneOf(examples), fc.nat(40), fc.nat(2), oneOf(pieces)).map(([example, at, cut, piece]) => {
    const place = at % (example.length + 1);
    return cut === 2 ? example : example.slice(0, place) + piece + example.slice(place + cut);
  });

const text = joined('a b ab A É é 😀 ␣ \t \n \u0085 \ufeff \u00a0 , " \\ \u0007 \u007f', 14);
const part = joined('a b 😀 ,', 2);
const index = oneOf('-2 -1 0 1 2 3 5 8 40 9223372036854775807');
const quantity = fc.oneof(
  sequence(
    '   - +',
    ' 0 00 1 5 12 1000 1024 999999999999999999 9223372036854775807',
    '    . .5 .001 .0000000001',
    '  n u m k M G E Ki Mi Gi Ti Pi Ei e3 E-2 e19 e-12 e400',
  ),
  joined('1 0 . - + e E i K m ␣', 4),
);
const address = nearly(
  '10.1.2.3 127.0.0.1 0.0.0.0 169.254.0.9 224.0.0.5 239.1.1.1 255.255.255.255 :: ::1 fe80::1 ff02::2 2001:db8:0:0:1:0:0:1 1:2:3:4:5:6:7:8 1:0:3:4:5:6:1.2.3.4 ::ffff:1.2.3.4',
  ' 0 1 9 f F : :: . % %eth0 g é ␣',
);
const range = fc
  .tuple(address, oneOf('/0 /1 /8 /9 /24 /32 /33 /64 /128 /129 /08 /+8 /-1 / '))
  .map((parts) => parts.join(''));
const url = nearly(
  'https://example.com:8443/a/b?x=1&x=2&y#top HTTP://u:p%40@[::1]:80/%2f?a+b=%C3%A9;c /p/q //host/p mailto:a@b.c * s://h s:///p s:/p?#f s://[fe80::1%25en0]/é',
  ' / : @ # ? & = % %2 %41 %25 %c3%a9 [ ] ␣ " < ^ é \t ; *',
);
const version = nearly(
  '1.2.3 1.10.0-rc.1 1.10.0-rc.x.1+b.7 1.10.0-2 v1.2 01.002.0 7 18446744073709551615.0.0',
  ' 0 1 . - + v a _ é',
);
const duration = nearly(
  '1h30m -1.5s 0 .5ms 1µs 2562047h47m16.854775807s 0.333333333333333333333h 100ns',
  ' 0 9 . - + h m s d ␣',
);
const time = nearly(
  '2024-02-29T23:59:59Z 2024-03-31T01:30:00.123456789+05:30 0001-01-01T00:00:00Z 9999-12-31T23:59:59,5-00:00 1883-11-18T1:00:00-24:00',
  ' 0 1 3 6 9 - + : . t z ␣',
);
const zone = oneOf(
  ' UTC utc Europe/Paris America/St_Johns Asia/Kolkata asia/kolkata US/Pacific PST EST EST5EDT Etc/GMT+5 Japan Z +05:30 -00:30 5:3 +99:99 +1: a:b +0100 ../x',
);
const name = fc.oneof(
  joined(`a z9 A - _ . / é ${'x'.repeat(31)} ${'y.'.repeat(60)}`, 5),
  nearly('3f2b8c1e-9d4a-4e6f-8a7b-0c1d2e3f4a5b dmFwYw== YWJj 2023-02-28', ' - = F 9 \n'),
  time,
  url,
);
const pattern = joined(
  'a b A é 😀 . * + ? *? | ( ) (?: (?i) (?s) (?m) (?P<n> ^ $ [ ] [^ - [a-c] {2} {1,} {2,1} {,2} { \\d \\s \\S \\w \\b \\pL \\. \\ \\n \\Q \\z [[:alpha:]]',
  6,
);
const double = oneOf(
  '0 -0 0.5 1.5 2.5 -0.004 0.125 999.9996 1234567.891 1e21 1e-7 12345675 1.0000005 5e-324 1.7e308 NaN -Inf',
);
const template = joined('%s %d %f %.0f %.2f %e %.16e %x %X %o %b %% % %. %v é', 3);

const FORMATS =
  'dns1123Label dns1123Subdomain dns1035Label qualifiedName dns1123LabelPrefix dns1123SubdomainPrefix dns1035LabelPrefix labelValue uri uuid byte date datetime';
const calls = (target, methods) =>
  `[${methods
    .split(' ')
    .map((method) => `dyn(${target}.${method})`)
    .join(', ')}]`;

export const CASES = [
  [calls('A', 'lowerAscii() upperAscii() trim()'), text],
  ['strings.quote(A)', text],
  [calls('A', "indexOf(B) lastIndexOf(B) split(B) replace(B,'-') split(B).join('+')"), text, part],
  [calls('A', "split('',int(B)) split('a',int(B)) replace('','-',int(B)) replace('a','$&',int(B))"), text, index],
  [calls('A', "indexOf('a',int(B)) lastIndexOf('ab',int(B)) indexOf('',int(B)) lastIndexOf('',int(B))"), text, index],
  ['A.charAt(int(B))', text, index],
  ['A.substring(int(B))', text, index],
  ['A.substring(2, int(B))', text, index],
  ['A.format([double(B), double(B), double(B)])', template, double],
  ['A.format([int(B), B, [B, B]])', template, index],
  ["'%s'.format([[double(A)]])", double],
  [calls("A.split('')", 'isSorted() min() max() indexOf(B) lastIndexOf(B)'), text, part],
  [
    "[sets.contains(A.split(''), B.split('')), sets.equivalent(A.split(''), B.split('')), sets.intersects(A.split(''), B.split(''))]",
    text,
    part,
  ],
  ['A.matches(B)', text, pattern],
  [calls('A', 'find(B) findAll(B) findAll(B,2)'), text, pattern],
  [`[dyn(sign(quantity(A))), dyn(string(quantity(A).asApproximateFloat())), dyn(quantity(A).isInteger())]`, quantity],
  ['quantity(A).asInteger()', quantity],
  ['[quantity(A).compareTo(quantity(B)), quantity(A) == quantity(B) ? 1 : 0]', quantity, quantity],
  [
    '[quantity(A).add(quantity(B)), quantity(A).sub(quantity(B))].map(q, [string(q.isInteger()), string(q.asApproximateFloat())])',
    quantity,
    quantity,
  ],
  [
    '[quantity(A)].map(q, [q.isLessThan(quantity(B)), q.isInteger(), q.add(1).isGreaterThan(q), q == quantity(A)])',
    quantity,
    quantity,
  ],
  [
    calls(
      'ip(A)',
      'family() isUnspecified() isLoopback() isLinkLocalMulticast() isLinkLocalUnicast() isGlobalUnicast()',
    ),
    address,
  ],
  ['[string(ip(A)), string(ip.isCanonical(A)), string(ip(A) != ip(B))]', address, address],
  ['[string(cidr(A)), string(cidr(A).masked()), string(cidr(A).ip()), string(cidr(A).prefixLength())]', range],
  [calls('cidr(A)', 'containsIP(B) containsIP(string(B)) containsIP(ip(B))'), range, address],
  [calls('cidr(A)', 'containsCIDR(B) containsCIDR(string(B)) containsCIDR(cidr(B))'), range, range],
  [
    '[isIP(A), isCIDR(A), isURL(A), isQuantity(A), isSemver(A), isSemver(A, true)]',
    fc.oneof(address, range, url, quantity, version),
  ],
  [calls('url(A)', 'getScheme() getHost() getHostname() getPort() getEscapedPath() getQuery()'), url],
  ['url(A) == url(B)', url, url],
  [calls('semver(A)', 'major() minor() patch() compareTo(semver(B,true))'), version, version],
  [calls('semver(A, true)', 'major() minor() patch()'), version],
  [calls('duration(A)', 'getHours() getMinutes() getSeconds() getMilliseconds()'), duration],
  [
    '[string(int(duration(A))), string(duration(A) + duration(B)), string(duration(A) - duration(B))]',
    duration,
    duration,
  ],
  ['[string(timestamp(A)), string(int(timestamp(A))), string(timestamp(A) - duration(B))]', time, duration],
  ['timestamp(A) - timestamp(B)', time, time],
  [
    calls(
      'timestamp(A)',
      'getFullYear(B) getMonth(B) getDate(B) getDayOfMonth(B) getDayOfWeek(B) getDayOfYear(B) getHours(B) getMinutes(B) getSeconds(B) getMilliseconds(B) getHours()',
    ),
    time,
    zone,
  ],
  ...FORMATS.split(' ').map((format) => [`format.${format}().validate(A).orValue([])`, name]),
];
