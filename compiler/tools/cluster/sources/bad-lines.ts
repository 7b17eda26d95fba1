import { InputError } from '#base';

/** A file that is no audit log at all would otherwise give an error for each of its lines. */
const MOST_NAMED = 20;

/** Reports what cannot be read of audit logs: the first few faults of each file, and then how many more there are. */
export class BadLines {
  private readonly counts = new Map<string | undefined, number>();

  constructor(private readonly report: (error: InputError) => void) {}

  get hasAny(): boolean {
    return this.counts.size > 0;
  }

  add({ diagnostics }: InputError): void {
    for (const diagnostic of diagnostics) {
      const count = (this.counts.get(diagnostic.span?.file) ?? 0) + 1;
      this.counts.set(diagnostic.span?.file, count);
      if (count > MOST_NAMED) continue;
      // The character at which the JSON breaks may be part of a Secret's value.
      this.report(new InputError({ ...diagnostic, message: diagnostic.message.replace(/, but found .*/, '') }));
    }
  }

  reportTheRest(): void {
    for (const [file, count] of this.counts) {
      if (count <= MOST_NAMED) continue;
      const message = `${count - MOST_NAMED} more of the log's lines cannot be read`;
      this.report(new InputError({ id: 'bad-audit-log', message, ...(file !== undefined && { span: { file } }) }));
    }
  }
}
