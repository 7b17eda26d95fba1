import { table } from './table.js';

const PARTS = '[u.getScheme(), u.getHost(), u.getHostname(), u.getPort(), u.getEscapedPath()]';
const NO_URL = 'error: URL parse error during conversion from string: parse';

table([
  [
    `[url('HTTPS://me@Example.com:8443/a b/é#top')].map(u, ${PARTS})`,
    "[['https', 'Example.com:8443', 'Example.com', '8443', '/a%20b/%C3%A9']]",
  ],
  [`[url('s://[::1]:80/%2f')].map(u, ${PARTS})`, "[['s', '[::1]:80', '::1', '80', '/%2f']]"],
  [`[url('mailto:a@b.example')].map(u, ${PARTS})`, "[['mailto', '', '', '', '']]"],
  ["url('//host/p').getHost()", "'host'"],
  [
    "url('/?a=1&a=x+y&b&c=%zz&d=1;2&__proto__=p').getQuery() == {'a': ['1', 'x y'], 'b': [''], '__proto__': ['p']}",
    'true',
  ],
  [
    "['/p', 's:', '*', 'example.com', '', 's://a b/', 's://h#f', 's://[1.2.3.4]/'].map(s, isURL(s))",
    '[true, true, true, false, false, false, false, false]',
  ],
  ["url('p/q')", `${NO_URL} "p/q": invalid URI for request`],
  ["url('s://h:x/')", `${NO_URL} "s://h:x/": invalid port ":x" after host`],
  ["url('/%g1')", `${NO_URL} "/%g1": invalid URL escape "%g1"`],
  ["[url('S://h/a b') == url('s://h/a%20b'), url('s://h/') == url('s://h')]", '[true, false]'],
  ["url('https://example.com/a/longer/path').getPort()", "''", 5],
]);

table([
  [
    "['1.2.3.4', '::', '1::1.2.3.4', '01.2.3.4', '1.2.3', 'fe80::1%eth0', '::ffff:1.2.3.4', '1::2::3'].map(s, isIP(s))",
    '[true, true, true, false, false, false, false, false]',
  ],
  [
    "['2001:DB8:0:0:1:0:0:1', '1:0:3:4:5:6:7:8', '0:0:1::'].map(s, string(ip(s)))",
    "['2001:db8::1:0:0:1', '1:0:3:4:5:6:7:8', '0:0:1::']",
  ],
  ["[ip.isCanonical('2001:db8::1'), ip.isCanonical('2001:DB8::1')]", '[true, false]'],
  ["[ip('10.0.0.1').family(), ip('::1').family()]", '[4, 6]'],
  [
    "[ip('0.0.0.0').isUnspecified(), ip('127.9.9.9').isLoopback(), ip('ff02::1').isLinkLocalMulticast(), ip('169.254.1.1').isLinkLocalUnicast()]",
    '[true, true, true, true]',
  ],
  [
    "['10.0.0.1', 'fd00::1', '255.255.255.255', '224.0.1.1', 'fe80::1'].map(s, ip(s).isGlobalUnicast())",
    '[true, true, false, false, false]',
  ],
  [
    "ip('1.2.3.256')",
    'error: IP Address "1.2.3.256" parse error during conversion from string: ParseAddr("1.2.3.256"): IPv4 field has value >255',
  ],
  ["ip('::1') == ip('0::1')", 'true', 3],
  ["ip('::1') != ip('0::1')", 'false', 4],
  ["type(ip('::1')) == net.IP", 'true'],
]);

table([
  [
    "['10.0.0.1/8', '::/0', '10.0.0.0', '10.0.0.0/33', '10.0.0.0/08'].map(s, isCIDR(s))",
    '[true, true, false, false, false]',
  ],
  ["['10.127.0.1', '10.128.0.1', '::1'].map(s, cidr('10.0.0.0/9').containsIP(s))", '[true, false, false]'],
  [
    "['10.1.0.0/16', '10.0.0.0/8', '10.0.0.0/7'].map(s, cidr('10.0.0.0/8').containsCIDR(cidr(s)))",
    '[true, true, false]',
  ],
  [
    "[cidr('10.1.2.3/12')].map(c, [string(c), string(c.masked()), string(c.ip()), string(c.prefixLength())])",
    "[['10.1.2.3/12', '10.0.0.0/12', '10.1.2.3', '12']]",
  ],
  ["cidr('10.1.2.3/8') == cidr('10.0.0.0/8')", 'false'],
  ["cidr('2001:db8::/64').containsIP('2001:db8::1')", 'true', 6],
  ["cidr('2001:db8::/64').containsIP(dyn('2001:db8::1'))", 'true', 4],
  ["cidr('2001:db8::/64').containsCIDR('2001:db8::/80')", 'true', 8],
  ["cidr('10.0.0.0/8').containsIP('x')", 'error: no such overload'],
]);

table([["isIP('::')", "refused: undeclared reference to 'isIP' (in container '')"]], { kubernetes: '1.30' });
