/** The JavaScript that V8 runs, and the way back from a place in it to the file that the author wrote. */
import { readFileSync } from 'node:fs';
import { SourceMap, type SourceMapPayload } from 'node:module';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { keyOf, type Span } from '#base';
import type { CallSite } from '#k8s/api';
import { inspect, type AnyFunction, type FunctionInspection } from './inspect.js';

export class Script {
  private lineStarts?: number[];
  private map?: SourceMap;
  private hash?: string;

  constructor(
    readonly file: string,
    readonly code: string,
    private readonly mapText?: string,
  ) {}

  /** Changes whenever a place in the script could come to mean another place in its file. */
  digest(): string {
    return (this.hash ??= keyOf(this.file, this.code, this.mapText ?? '')!);
  }

  /** The offset of a line and column, both counted from 0. */
  offsetOf(line: number, column: number): number {
    return (this.starts()[line] ?? this.code.length) + column;
  }

  spanOf(start: number, end?: number): Span {
    const [line, column] = this.originOf(start);
    if (end === undefined) return { file: this.file, line, column };
    const [endLine, endColumn] = this.originOf(end);
    return { file: this.file, line, column, endLine, endColumn };
  }

  private originOf(offset: number): [line: number, column: number] {
    let [line, after] = [0, this.starts().length];
    while (after - line > 1) {
      const middle = (line + after) >> 1;
      if (this.starts()[middle]! <= offset) line = middle;
      else after = middle;
    }
    const column = offset - this.starts()[line]!;
    if (this.mapText === undefined) return [line + 1, column + 1];
    this.map ??= new SourceMap(JSON.parse(this.mapText) as SourceMapPayload);
    const entry = this.map.findEntry(line, column);
    return 'originalLine' in entry ? [entry.originalLine + 1, entry.originalColumn + 1] : [1, 1];
  }

  private starts(): number[] {
    const breaks = (): RegExpExecArray[] => [...this.code.matchAll(/\r\n|[\n\r\u2028\u2029]/g)];
    return (this.lineStarts ??= [0, ...breaks().map((match) => match.index + match[0].length)]);
  }
}

export interface Place {
  readonly script: Script;
  readonly offset: number;
}

const byId = new Map<string, Script>();
const byName = new Map<string, Script | undefined>();

/** Makes a script known. `marker` is any function in it, which tells V8's id for it. */
export function registerScript(script: Script, marker: AnyFunction): void {
  byId.set(inspect(marker).location!.scriptId, script);
  byName.set(script.file, script);
}

export function scriptOf(location: FunctionInspection['location']): Script | undefined {
  return location && byId.get(location.scriptId);
}

export function placeOfCall({ script: name, line, column }: CallSite): Place | undefined {
  if (!byName.has(name)) byName.set(name, readScript(name));
  const script = byName.get(name);
  return script && { script, offset: script.offsetOf(line - 1, column - 1) };
}

/** Where a function's text begins, if it is in a script that vapc ran or that a known call came from. */
export function placeOfFunction(text: string, location: FunctionInspection['location']): Place | undefined {
  if (!location) return undefined;
  const registered = scriptOf(location);
  for (const script of registered ? [registered] : byName.values()) {
    if (!script) continue;
    const parameters = script.offsetOf(location.lineNumber, location.columnNumber);
    const offset = script.code.lastIndexOf(text, parameters);
    if (offset >= 0 && parameters < offset + text.length) return { script, offset };
  }
  return undefined;
}

/** A script that Node loaded itself, with the source map that lies beside it, if there is one. */
function readScript(name: string): Script | undefined {
  const read = (file: string): string | undefined => {
    try {
      return readFileSync(file, 'utf8');
    } catch {
      return undefined;
    }
  };
  const file = name.startsWith('file:') ? fileURLToPath(name) : name;
  const [code, mapText] = [read(file), read(`${file}.map`)];
  if (code === undefined) return undefined;
  const source = mapText && /"sources":\s*\["([^"]+)"\]/.exec(mapText)?.[1];
  return source ? new Script(resolve(dirname(file), source), code, mapText) : new Script(file, code);
}
