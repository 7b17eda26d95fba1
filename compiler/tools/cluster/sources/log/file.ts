/** The audit events of one file, in whatever form it has them. */
import { isUtf8 } from 'node:buffer';
import {
  decodeUtf8,
  InputError,
  nameOf,
  parseDocuments,
  parseJsonDocuments,
  parsePlainJson,
  Source,
  tooLarge,
  unreadable,
  type Document,
  type Span,
} from '#base';
import { chunksOfLog, GzipCutShort, withHead } from './bytes.js';
import { contentsOf, contentsOfLine, type LogContent } from './envelopes.js';
import { eventOf, type AuditEvent } from './event.js';
import { LogFaults, type LogListeners } from './faults.js';
import { JsonSplitter, PieceTooLarge, YamlSplitter, type LogPiece } from './pieces.js';

export interface LoggedEvent {
  readonly event: AuditEvent;
  /** When the request ended, in milliseconds, or NaN. */
  readonly time: number;
  /** Set unless the file is as an API server writes it. */
  readonly from?: 'export' | 'gke';
  /** About how many bytes of the file it took. */
  readonly size: number;
  readonly span: () => Span;
}

/** An export to S3 puts a time before each line, and `aws logs tail` the stream's name too. */
const TIME_PREFIX = /^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[-+][\d:]+)\s+(?:[\w./-]+ (?=\{))?/;
/** Other text before an event: a node's or a file's name, a container runtime's `TIME stdout F`, or the AWS CLI's columns. */
const OTHER_PREFIX = /^[^{"]{1,1024}(?=\{"kind":"Event","apiVersion":"audit\.k8s\.io\/)/;
/** The last column of `aws logs filter-log-events --output text`. */
const TIME_SUFFIX = /\t\d{1,16}$/;
const YAML_START = /^\uFEFF?(?:\s*#.*\n)*\s*(?:---\s|(?:- )?\w+:\s)/;

/** The server writes an event's fields in one order, so all that comes before one of these can be read alone. */
const LATE_FIELDS = ['requestReceivedTimestamp', 'responseObject', 'requestObject'];

export async function* eventsOfFile(path: string, listeners: LogListeners): AsyncGenerator<LoggedEvent> {
  const file = nameOf(path);
  const faults = new LogFaults(file, listeners);
  const [head, chunks] = await withHead(chunksOfLog(path), 512);
  const isYaml = YAML_START.test(head.toString('utf8', 0, 4096));
  const splitter = isYaml ? new YamlSplitter() : new JsonSplitter();
  const read = (piece: LogPiece): LoggedEvent[] => eventsOfPiece(piece, { file, isYaml, faults });
  const refusal = refusalOfForm(head, file);
  let isCut = false;
  try {
    for await (const chunk of chunks) {
      // Inside the loop, so that leaving it closes the file.
      if (refusal) throw refusal;
      for (const piece of splitter.split(chunk)) for (const event of read(piece)) yield event;
    }
  } catch (error) {
    isCut = error instanceof GzipCutShort;
    const cause = error instanceof PieceTooLarge ? tooLarge(file, splitter.line) : unreadable(path, error);
    if (!isCut) {
      faults.fail(...cause.diagnostics);
      return faults.reportTheRest();
    }
  }
  isCut ||= splitter.isInList;
  const last = splitter.finish();
  // A YAML document that is cut short still parses, as another object.
  if (!(isCut && isYaml)) for (const piece of last) yield* read(piece);
  if (isCut) faults.addCutFile(splitter.line);
  faults.reportTheRest();
}

/** One error for a form that is not read, in place of one for each line. */
function refusalOfForm(head: Buffer, file: string): InputError | undefined {
  const start = head.toString('latin1', 0, 4096);
  const refusal = (message: string, help: string): InputError =>
    new InputError({ id: 'unreadable', message, help, span: { file } });
  if (/^ustar(?:\0| {2}\0)/.test(start.slice(257)) || start.startsWith('PK\x03\x04'))
    return refusal('this is an archive, which is not read', 'unpack it, and give the folder');
  if (/"\{\s*""\w+""\s*:/.test(start)) return refusal('this is CSV, which is not read', 'export the log as JSON');
  return undefined;
}

/** The events of documents that have been read already. */
export function eventsOfDocuments(documents: readonly Document[]): LoggedEvent[] {
  return documents.flatMap((document) =>
    contentsOf(document.value).flatMap((content) =>
      content.type === 'event' ? loggedEvent(content, 0, () => document.span()) : [],
    ),
  );
}

interface PieceOrigin {
  readonly file: string;
  readonly isYaml: boolean;
  readonly faults: LogFaults;
}

function eventsOfPiece({ bytes, line, column }: LogPiece, { file, isYaml, faults }: PieceOrigin): LoggedEvent[] {
  const start = { file, line, column };
  // The parsers count from the start of the piece.
  const placed = (span: Span): Span => ({
    ...span,
    file,
    line: line + (span.line ?? 1) - 1,
    ...(span.column !== undefined && span.line === 1 && { column: span.column + column - 1 }),
    ...(span.endLine !== undefined && { endLine: line + span.endLine - 1 }),
    ...(span.endColumn !== undefined && span.endLine === 1 && { endColumn: span.endColumn + column - 1 }),
  });
  const events: LoggedEvent[] = [];
  const orReported = (read: () => void): void => {
    try {
      read();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      faults.addUnreadable(error, placed);
    }
  };
  const take = (contents: readonly LogContent[], document?: Document): void => {
    const span = (): Span => (document ? placed(document.span()) : start);
    for (const content of contents) {
      if (content.type === 'other') {
        faults.addOther();
        continue;
      }
      orReported(() => {
        const whole = content.type === 'event' ? content : beginningOf(content.text);
        const logged = whole && loggedEvent(whole, bytes.length / contents.length, span, () => document?.span());
        if (content.type === 'cut') faults.addCut(span(), logged?.event);
        if (logged) events.push(logged);
      });
    }
  };

  orReported(() => {
    const text = decodeUtf8(withoutCutCharacter(bytes), file).trimEnd();
    const [prefix] = (!isYaml && (OTHER_PREFIX.exec(text) ?? TIME_PREFIX.exec(text))) || [];
    if (prefix !== undefined) return take(contentsOfLine(text.slice(prefix.length).replace(TIME_SUFFIX, '')));
    let documents: Document[];
    try {
      documents = isYaml
        ? parseDocuments(text.replace(/^\uFEFF|\r/g, ''), 'log.yaml')
        : parseJsonDocuments(new Source(text, file));
    } catch (error) {
      if (isYaml || !endsTooEarly(text)) throw error;
      return take([{ type: 'cut', text }]);
    }
    for (const document of documents) take(contentsOf(document.value), document);
  });
  return events;
}

function loggedEvent(
  { value, from }: Extract<LogContent, { type: 'event' }>,
  size: number,
  span: () => Span,
  spanOfFault: () => Span | undefined = span,
): LoggedEvent {
  const event = eventOf(value, () => spanOfFault() ?? { file: '' });
  return { event, time: Date.parse(event.stageTimestamp ?? ''), from, size, span };
}

/** The fields of a cut event that are whole, if they tell what was asked and how it ended. */
function beginningOf(text: string): Extract<LogContent, { type: 'event' }> | undefined {
  for (const field of LATE_FIELDS) {
    const end = text.indexOf(`,"${field}":`);
    const value = end < 0 ? undefined : parsePlainJson(`${text.slice(0, end)}}`);
    if (value) return { type: 'event', value };
  }
  return undefined;
}

/** Whether a text is the beginning of a JSON object or list, with no fault but that it ends. */
function endsTooEarly(text: string): boolean {
  try {
    JSON.parse(text);
    return false;
  } catch (error) {
    const { message } = error as Error;
    const position = Number(/at position (\d+)/.exec(message)?.[1] ?? NaN);
    return /^[{[]/.test(text) && (message.includes('end of JSON') || position >= text.length);
  }
}

/** A file can be cut in the middle of a character. */
function withoutCutCharacter(bytes: Buffer): Buffer {
  if ((bytes.at(-1) ?? 0) < 0x80) return bytes;
  return [0, 1, 2, 3].map((cut) => bytes.subarray(0, bytes.length - cut)).find((rest) => isUtf8(rest)) ?? bytes;
}
