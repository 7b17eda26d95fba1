import { table } from './table.js';

const passing = (format, texts) => `${JSON.stringify(texts)}.filter(s, !format.${format}().validate(s).hasValue())`;

table([
  [passing('dns1123Label', ['a-1', '1', 'A', 'a-', 'a.b', '', 'x'.repeat(64)]), "['a-1', '1']"],
  [passing('dns1123Subdomain', ['a.b-c', 'a..b', 'a.-b', 'a_b']), "['a.b-c']"],
  [passing('dns1035Label', ['a1', '1a']), "['a1']"],
  [passing('dns1123LabelPrefix', ['a-', 'a_-', '-', 'é-']), "['a-', 'a_-']"],
  [passing('dns1123SubdomainPrefix', ['a.b-', 'a.']), "['a.b-']"],
  [passing('dns1035LabelPrefix', ['ab-', '1b-']), "['ab-']"],
  [
    passing('qualifiedName', ['example.com/My_Name', 'x', 'Example.com/x', 'a/b/c', 'a/']),
    "['example.com/My_Name', 'x']",
  ],
  [passing('labelValue', ['', 'A.b', '-a', 'a/b']), "['', 'A.b']"],
  [passing('uri', ['/p', 'p']), "['/p']"],
  [passing('uuid', ['0'.repeat(32), '0'.repeat(31)]), `['${'0'.repeat(32)}']`],
  [passing('byte', ['YQ==', 'YQ', '', 'Y===']), "['YQ==']"],
  [passing('date', ['2024-02-29', '2023-02-29', '2024-2-1']), "['2024-02-29']"],
  [
    passing('datetime', ['2024-01-01t00:00:00z', '2024-01-01T24:00:00Z', '2024-01-01T00:00:00']),
    "['2024-01-01t00:00:00z']",
  ],
  ["format.dns1123Label().validate('a.b')", "optional.of(['must not contain dots'])", 9],
  ["format.date().validate('2024-01-01')", 'optional.none()', 37],
  ["[format.named('uuid').hasValue(), format.named('constructor').hasValue()]", '[true, false]'],
]);

table([['format.uuid()', "refused: undeclared reference to 'format' (in container '')"]], { kubernetes: '1.31' });
