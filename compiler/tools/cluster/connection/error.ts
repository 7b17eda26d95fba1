import { InputError } from '#base';

/** The cluster could not be reached, or refused. The message holds no credential. */
export class ClusterError extends InputError {
  /** The HTTP status, if the server answered. */
  readonly status?: number;

  constructor(message: string, { status, help }: { status?: number; help?: string } = {}) {
    super({ id: 'cluster', message, help });
    this.status = status;
  }
}
