import { table } from './table.js';

const LEAP = "timestamp('2024-02-29T23:30:15.250Z')";
const NO_TIMESTAMP = "error: type conversion error from 'string' to 'google.protobuf.Timestamp'";

table([
  [
    "[string(duration('1h30m')), string(duration('-1ns')), string(duration('.5µs')), string(duration('0'))]",
    "['5400s', '-0.000000001s', '0.0000005s', '0s']",
  ],
  [
    "[duration('-90m')].map(d, [d.getHours(), d.getMinutes(), d.getSeconds(), d.getMilliseconds()])",
    '[[-1, -90, -5400, -5400000]]',
  ],
  ["int(duration('2562047h47m16.854775807s'))", '9223372036854775807'],
  ["duration('1d')", 'refused: invalid duration argument'],
  ['duration(1)', 'refused: invalid duration argument'],
  ["duration('1' + '')", "error: type conversion error from 'string' to 'google.protobuf.Duration'"],
  ["duration('1m') - duration('90s') < duration('0')", 'true'],
  ["duration('-2562047h') - duration('1h')", 'error: integer overflow'],
  ["-dyn(duration('1s'))", "duration('-1s')"],
  ["optional.ofNonZeroValue(duration('0s')).hasValue()", 'false'],
]);

table([
  [
    `[${LEAP}].map(t, [t.getFullYear(), t.getMonth(), t.getDate(), t.getDayOfMonth(), t.getDayOfWeek(), t.getDayOfYear()])`,
    '[[2024, 1, 29, 28, 4, 59]]',
  ],
  [`[${LEAP}].map(t, [t.getHours(), t.getMinutes(), t.getSeconds(), t.getMilliseconds()])`, '[[23, 30, 15, 250]]'],
  [
    `[${LEAP}].map(t, [t.getMonth('Asia/Kolkata'), t.getHours('America/New_York'), t.getMinutes('-00:45')])`,
    '[[2, 18, 45]]',
  ],
  ["timestamp('2024-07-01T12:00:00Z').getHours('America/New_York')", '8'],
  [`${LEAP}.getHours('asia/kolkata')`, 'error: unknown time zone asia/kolkata'],
  [`${LEAP}.getHours('PST')`, 'error: unknown time zone PST'],
  [`${LEAP}.getHours('+1:x')`, 'error: strconv.Atoi: parsing "x": invalid syntax'],
  ["string(timestamp('2024-01-01T5:00:00,50+02:00') + duration('1h'))", "'2024-01-01T06:00:00.5+02:00'"],
  ["timestamp('2024-01-01T05:00:00+05:00') == timestamp(1704067200)", 'true'],
  ["int(timestamp('1969-12-31T23:59:59.9Z'))", '-1'],
  [`${LEAP} - timestamp('2024-02-29T00:00:00Z')`, "duration('23h30m15s250ms')"],
  ["timestamp('0050-01-01T00:00:00Z').getFullYear()", '50'],
  ["timestamp('2023-02-29T00:00:00Z')", 'refused: invalid timestamp argument'],
  ["timestamp('2024-01-01T24:00:00Z' + '')", NO_TIMESTAMP],
  ['timestamp(253402300799 + 1)', 'error: timestamp overflow'],
  ["timestamp('0001-01-01T00:00:00Z') - duration('1ns')", 'error: timestamp overflow'],
  ["timestamp('9999-01-01T00:00:00Z') - timestamp(0)", 'error: integer overflow'],
  ["dyn(duration('1s')) + dyn(timestamp(0))", "timestamp('1970-01-01T00:00:01Z')"],
  ["dyn(duration('1s')) - dyn(timestamp(0))", 'error: no such overload'],
  ["dyn(timestamp(0)) == dyn(duration('0s'))", 'false'],
]);
