/** The wall around Z3: SMT-LIB text goes in, and text comes out. Nothing else imports `z3-solver`. */
import type * as Z3Solver from 'z3-solver';
import { memoryLimitReached, MOST_MEGABYTES } from './limits.js';
import { readValues, Script } from './smtlib.js';
import { Unsupported, type Constant, type Term } from './term.js';

type Api = Awaited<ReturnType<typeof Z3Solver.init>>;

interface Emscripten {
  readonly HEAPU8: Uint8Array;
  _malloc(size: number): number;
  _free(address: number): void;
  ccall(name: string, result: 'string', types: readonly string[], args: readonly unknown[]): string;
}

/** In Z3's own units of work, for one check. Unlike a clock, it gives the same answer on every machine. */
export const DEFAULT_RESOURCE_LIMIT = 10_000_000;

let loading: Promise<Api> | undefined;

export class Z3Session {
  /** Set during a call. One that was stopped halfway leaves Z3's memory in an unknown state. */
  private isBusy = false;
  private readonly script = new Script();
  private readonly context: Z3Solver.Z3_context;

  private constructor(
    private readonly api: Api,
    private readonly resourceLimit: number,
  ) {
    api.Z3.global_param_set('memory_max_size', String(MOST_MEGABYTES));
    const config = api.Z3.mk_config();
    this.context = api.Z3.mk_context(config);
    api.Z3.del_config(config);
    this.send('(set-option :produce-unsat-cores true) (push)');
  }

  static async open(resourceLimit: number): Promise<Z3Session> {
    loading ??= import('z3-solver').then(({ init }) => init());
    return new Z3Session(await loading, resourceLimit);
  }

  assert(term: Term): void {
    this.script.assert(term);
  }

  /** Whether all that was asserted can hold together with `assumptions`. */
  check(assumptions: readonly Term[] = []): boolean {
    const names = assumptions.map((term) => this.script.name(term));
    const check = `(set-option :rlimit ${this.resourceLimit}) (check-sat-assuming (${names.join(' ')}))`;
    const answer = this.send(`${this.script.take()} ${check} (set-option :rlimit 0)`);
    if (answer === 'sat' || answer === 'unsat') return answer === 'sat';
    const reason = this.send('(get-info :reason-unknown)');
    if (/mem(ory|out)/.test(reason)) throw memoryLimitReached();
    const isIncomplete = reason.includes('incomplete');
    throw new Unsupported(isIncomplete ? 'Z3 cannot decide the arithmetic' : 'Z3 reached its resource limit');
  }

  /** After a check that failed: those of its assumptions that are to blame. */
  blame(assumptions: readonly Term[]): Term[] {
    const core = new Set(this.send('(get-unsat-core)').match(/\(not t\d+\)|t\d+/g));
    return assumptions.filter((term) => core.has(this.script.name(term)));
  }

  /** After a check that succeeded. */
  values(terms: readonly Term[]): Map<Term, Constant> {
    if (terms.length === 0) return new Map();
    return readValues(this.send(`(get-value (${terms.map((term) => this.script.name(term)).join(' ')}))`), terms);
  }

  close(): void {
    if (this.isBusy) loading = undefined;
    else this.api.Z3.del_context(this.context);
  }

  /** The package's own wrapper of this call starts a thread, which costs time and keeps the process alive. */
  private send(commands: string): string {
    const module = this.api.em as Emscripten;
    const bytes = Buffer.from(`${commands}\0`, 'latin1');
    this.isBusy = true;
    const address = module._malloc(bytes.length);
    module.HEAPU8.set(bytes, address);
    const answer = module.ccall('Z3_eval_smtlib2_string', 'string', ['number', 'number'], [this.context, address]);
    if (answer.includes('out of memory')) throw memoryLimitReached();
    module._free(address);
    this.isBusy = false;
    if (/\(error .*(resource limit|canceled)/.test(answer)) throw new Unsupported('Z3 reached its resource limit');
    if (answer.includes('(error ')) throw new Error(`Z3 refused its input: ${answer.slice(0, 300)}`);
    return answer.trim();
  }
}
