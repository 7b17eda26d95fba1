/** Takes audit events out of the records that CloudWatch, Azure Monitor and Cloud Logging wrap them in. */
import { gunzipSync } from 'node:zlib';
import {
  InputError,
  isJsonObject,
  MAX_TEXT_BYTES,
  ownValue,
  parseJson,
  valueAt,
  type Json,
  type JsonObject,
} from '#base';
import { listAt } from '../../objects.js';
import { eventOfGkeEntry } from './gke.js';
import { RECORD_LISTS } from './pieces.js';

/** What a record turned out to hold. */
export type LogContent =
  | { readonly type: 'event'; readonly value: Json; readonly from?: 'export' | 'gke' }
  /** JSON that ends too early, as CloudWatch leaves an event that is over its size limit. */
  | { readonly type: 'cut'; readonly text: string }
  /** A record of another log, such as the scheduler's, that was exported along with the audit log. */
  | { readonly type: 'other' };

/** Where a record has the line that the server wrote. */
const LINE_PLACES = [
  ['message'], // CloudWatch
  ['@message'], // Logs Insights
  ['properties', 'log'], // Azure's storage accounts and Event Hubs
  ['log_s'], // the table AzureDiagnostics
  ['log'], // Docker's json-file driver, and Fluent Bit
];

/** Where Kinesis and Lambda have a subscription's record, in gzip and base64. */
const PACKED_PLACES = [['Data'], ['kinesis', 'data'], ['awslogs', 'data']];

/** The event's field for each column of the tables AKSAudit and AKSAuditAdmin. */
const AKS_TEXT_COLUMNS = {
  AuditId: 'auditID',
  Stage: 'stage',
  Verb: 'verb',
  RequestUri: 'requestURI',
  StageReceivedTime: 'stageTimestamp',
};
const AKS_JSON_COLUMNS = {
  User: 'user',
  ObjectRef: 'objectRef',
  ResponseStatus: 'responseStatus',
  RequestObject: 'requestObject',
  ResponseObject: 'responseObject',
  Annotations: 'annotations',
};

const MOST_LAYERS = 8;

/** What is in no known envelope is given back as an event, so that the check of events names it. */
export function contentsOf(value: Json, layers = 0): LogContent[] {
  const inside = (inner: Json): LogContent[] => contentsOf(inner, layers + 1);
  const bare: LogContent[] = [{ type: 'event', value, ...(layers > 0 && { from: 'export' }) }];
  if (ownValue(value, 'verb') !== undefined || layers > MOST_LAYERS) return bare;
  if (typeof value === 'string') return contentsOfLine(value, layers + 1);
  if (Array.isArray(value)) {
    const isInsightsRow = value.length > 0 && value.every((cell) => typeof ownValue(cell, 'field') === 'string');
    if (!isInsightsRow) return value.flatMap(inside);
    return inside(
      Object.fromEntries((value as JsonObject[]).map(({ field, value: cell = null }) => [field as string, cell])),
    );
  }
  if (!isJsonObject(value)) return bare;

  if ('protoPayload' in value || 'logName' in value) {
    const event = eventOfGkeEntry(value);
    return [event ? { type: 'event', value: event, from: 'gke' } : { type: 'other' }];
  }
  if ('Verb' in value && 'ObjectRef' in value) return inside(eventOfAksRow(value));
  if (Array.isArray(value['tables'])) return listAt(value, 'tables').flatMap(rowsOf).flatMap(inside);
  const list = RECORD_LISTS.map((key) => value[key]).find(Array.isArray);
  if (list) return inside(list);

  const firstAt = (places: string[][]): Json | undefined =>
    places.map((place) => valueAt(value, place)).find((found) => found !== undefined);
  const line = 'kind' in value ? undefined : firstAt(LINE_PLACES);
  if (line !== undefined)
    return ownValue(line, 'verb') || typeof line === 'string' ? inside(line) : [{ type: 'other' }];
  const packed = firstAt(PACKED_PLACES);
  const unpacked = typeof packed === 'string' && unpack(packed);
  return unpacked ? inside(unpacked) : bare;
}

/** What a line holds that an export has quoted, or has put a time before. */
export function contentsOfLine(line: string, layers = 1): LogContent[] {
  if (line.startsWith('CWL CONTROL MESSAGE')) return [];
  const text = line.trim();
  if (!text.startsWith('{')) return [{ type: 'other' }];
  const isEvent = /"(?:auditID|verb)"\s*:|^\{"kind":"Event"/.test(text);
  try {
    const value = parseJson(text);
    return isEvent || ownValue(value, 'logEvents') ? contentsOf(value, layers) : [{ type: 'other' }];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // Whatever is wrong with the rest, such as a mark that says it was truncated, the beginning may be of use.
    return [isEvent ? { type: 'cut', text } : { type: 'other' }];
  }
}

function unpack(base64: string): string | undefined {
  try {
    return gunzipSync(Buffer.from(base64, 'base64'), { maxOutputLength: MAX_TEXT_BYTES }).toString();
  } catch {
    return undefined;
  }
}

/** A table of the Log Analytics API, as one object for each row. */
function rowsOf(table: JsonObject): JsonObject[] {
  const names = listAt(table, 'columns').map(({ name }) => name as string);
  const rows = Array.isArray(table['rows']) ? table['rows'] : [];
  return rows.map((row) => Object.fromEntries(names.map((name, index) => [name, valueAt(row, [index]) ?? null])));
}

/** The API and the CLI give a column of type `dynamic` as text, with `None` or nothing for null. */
function eventOfAksRow(row: JsonObject): JsonObject {
  const parsed = (cell: Json | undefined): Json =>
    typeof cell !== 'string' ? (cell ?? null) : /^[{[]/.test(cell) ? parseJson(cell) : null;
  return Object.fromEntries([
    ...Object.entries(AKS_TEXT_COLUMNS).map(([column, field]): [string, Json] => [field, row[column] ?? null]),
    ...Object.entries(AKS_JSON_COLUMNS).map(([column, field]): [string, Json] => [field, parsed(row[column])]),
  ]);
}
