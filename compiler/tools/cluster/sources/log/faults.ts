import { InputError, type Diagnostic, type ReadOptions, type Span } from '#base';
import type { AuditEvent } from './event.js';

/** A file that is no audit log at all would otherwise give an error for each of its lines. */
const MOST_NAMED = 20;

export type LogListeners = Pick<ReadOptions, 'onUnreadable' | 'warn'>;

/** Reports what cannot be judged of one file: the first few faults of each kind, and then how many more there are. */
export class LogFaults {
  private unreadable = 0;
  private cut = 0;
  private others = 0;

  constructor(
    private readonly file: string,
    private readonly listeners: LogListeners,
  ) {}

  addUnreadable({ diagnostics }: InputError, place: (span: Span) => Span = (span) => span): void {
    for (const { span, message, ...diagnostic } of diagnostics) {
      if (++this.unreadable > MOST_NAMED) continue;
      // The character at which the JSON breaks may be part of a Secret's value.
      this.fail({ ...diagnostic, message: message.replace(/, but found .*/, ''), span: span && place(span) });
    }
  }

  /** `rest` is what could be read of the event. */
  addCut(span: Span, rest: AuditEvent | undefined): void {
    if (++this.cut > MOST_NAMED) return;
    const { resource, namespace, name } = rest?.objectRef ?? {};
    const request = [rest?.verb, resource, [namespace, name].filter(Boolean).join('/')].filter(Boolean).join(' ');
    const lost = rest?.responseObject ? 'its annotations' : rest?.requestObject ? 'the response' : 'its object';
    const consequence = rest ? `\`${request}\` is read without ${lost}` : 'it is not judged';
    this.warn('log-cut', `this event is cut short, so ${consequence}`, span);
  }

  addCutFile(line: number): void {
    this.warn('log-cut', 'the file is cut short here, so the events that followed are not judged', {
      file: this.file,
      line,
    });
  }

  addOther(): void {
    this.others++;
  }

  reportTheRest(): void {
    const { file, unreadable, cut, others } = this;
    if (cut > MOST_NAMED) this.warn('log-cut', `${cut - MOST_NAMED} more events are cut short`, { file });
    if (others > 0) {
      const count = others === 1 ? '1 record is' : `${others.toLocaleString('en')} records are`;
      this.warn('not-audit-events', `${count} of other logs than the audit log, and passed over`, { file });
    }
    const message = `${unreadable - MOST_NAMED} more of the log's lines cannot be read`;
    if (unreadable > MOST_NAMED) this.fail({ id: 'bad-audit-log', severity: 'error', message, span: { file } });
  }

  /** For a fault that ends the file, which is reported however many came before it. */
  fail(...diagnostics: readonly Diagnostic[]): void {
    if (!this.listeners.onUnreadable) throw new InputError(diagnostics);
    this.listeners.onUnreadable(new InputError(diagnostics));
  }

  private warn(id: Diagnostic['id'], message: string, span: Span): void {
    this.listeners.warn?.({ id, severity: 'warning', message, span });
  }
}
