/** A position in a script as V8 runs it, before any source map. Lines and columns count from 1. */
export interface CallSite {
  readonly script: string;
  readonly line: number;
  readonly column: number;
}

/** The calls that led to `callee`, innermost first. */
export function callersOf(callee: (...args: never[]) => unknown): CallSite[] {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- It is only put back.
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = 20;
    Error.prepareStackTrace = (_, frames) => frames;
    const trace: { stack?: NodeJS.CallSite[] } = {};
    Error.captureStackTrace(trace, callee);
    return (trace.stack ?? []).flatMap((frame) => {
      const [script, line, column] = [frame.getFileName(), frame.getLineNumber(), frame.getColumnNumber()];
      return script && line && column && !script.startsWith('node:') && !isAwaiting(frame)
        ? [{ script, line, column }]
        : [];
    });
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** V8 also lists who waits for the running code, which says nothing of where it is written. */
function isAwaiting(frame: NodeJS.CallSite): boolean {
  return (frame as NodeJS.CallSite & { isAsync(): boolean }).isAsync();
}
