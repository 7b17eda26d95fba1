/**
 * Reads what JavaScript itself hides of a function: where it is written, and the variables that it has closed over.
 * V8's inspector tells both for any function, in this process and with no port open, so nothing has to be instrumented.
 */
import { Session, type Runtime } from 'node:inspector';
import { InputError } from '#base';

export type AnyFunction = (...args: never[]) => unknown;

export interface FunctionInspection {
  /** Where the function's parameters begin, counted from 0. A native or bound function has no place. */
  readonly location?: { readonly scriptId: string; readonly lineNumber: number; readonly columnNumber: number };
  /** The current values of the variables around it, innermost first, without the globals. */
  readonly scopes: readonly Readonly<Record<string, unknown>>[];
  readonly bound?: { readonly target: AnyFunction; readonly self: unknown; readonly args: readonly unknown[] };
}

type Scopes = Record<number, { description: string; object: Record<string, unknown> }>;

/** Values pass between the heap and the inspector through this object. */
const hatch: { given?: unknown; taken?: unknown[] } = {};
const OBJECT_GROUP = 'vapc';
let connection: { session: Session; hatchId?: string } | undefined;

const INTERNALS = ['Scopes', 'TargetFunction', 'BoundThis', 'BoundArgs'];

/** They become the arguments of one call, of which there can be only so many. */
const MOST_AT_ONCE = 500;

export function inspect(fn: AnyFunction): FunctionInspection {
  return inspectAll([fn])[0]!;
}

/** Each message to the inspector takes time. One function needs four, and each further one only one more. */
export function inspectAll(functions: readonly AnyFunction[]): FunctionInspection[] {
  if (functions.length === 0) return [];
  if (functions.length > MOST_AT_ONCE)
    return [...inspectAll(functions.slice(0, MOST_AT_ONCE)), ...inspectAll(functions.slice(MOST_AT_ONCE))];

  const internals = idsOf(functions).map((objectId) => {
    const { internalProperties = [] } = propertiesOf(objectId);
    return new Map(internalProperties.map(({ name, value }) => [name.slice(2, -2), value]));
  });
  const wanted = internals.flatMap((byName) => INTERNALS.map((name) => byName.get(name)));
  callOnHatch(
    'function (...values) { this.taken = values; }',
    wanted.map((remote) => (remote?.objectId ? { objectId: remote.objectId } : { value: remote?.value as unknown })),
  );
  post('Runtime.releaseObjectGroup', { objectGroup: OBJECT_GROUP });

  return internals.map((byName) => {
    const taken = hatch.taken!.splice(0, INTERNALS.length);
    const [scopes = {}, target, self, args = []] = taken as [Scopes?, AnyFunction?, unknown?, unknown[]?];
    return {
      location: byName.get('FunctionLocation')?.value as FunctionInspection['location'],
      scopes: Object.values(scopes).flatMap(({ description, object }) => (description === 'Global' ? [] : [object])),
      bound: target && { target, self, args },
    };
  });
}

/** The names by which the inspector knows the functions. */
function idsOf(functions: readonly AnyFunction[]): (string | undefined)[] {
  hatch.given = functions.length === 1 ? functions[0] : functions;
  const { objectId } = callOnHatch('function () { return this.given; }');
  if (functions.length === 1) return [objectId];
  const items = new Map(propertiesOf(objectId).result.map(({ name, value }) => [name, value?.objectId]));
  return functions.map((_, index) => items.get(String(index)));
}

function propertiesOf(objectId: string | undefined): Runtime.GetPropertiesReturnType {
  return post('Runtime.getProperties', { objectId, ownProperties: true });
}

function callOnHatch(functionDeclaration: string, args: Runtime.CallArgument[] = []): Runtime.RemoteObject {
  const parameters = { objectId: connect().hatchId, functionDeclaration, arguments: args, objectGroup: OBJECT_GROUP };
  return post<Runtime.CallFunctionOnReturnType>('Runtime.callFunctionOn', parameters).result;
}

function connect(): { session: Session; hatchId?: string } {
  if (connection) return connection;
  if (process.versions['bun'] !== undefined || process.versions['deno'] !== undefined) {
    throw new InputError({
      id: 'unsupported',
      message: "vapc reads a function's captured variables with Node's inspector, which this runtime does not have",
      help: 'run vapc with Node.js',
    });
  }
  connection = { session: new Session() };
  connection.session.connect();
  Reflect.set(globalThis, '__vapcHatch', hatch);
  const { result } = post<Runtime.EvaluateReturnType>('Runtime.evaluate', { expression: '__vapcHatch' });
  Reflect.deleteProperty(globalThis, '__vapcHatch');
  connection.hatchId = result.objectId;
  return connection;
}

/** A session on its own thread answers before `post` returns, unless the stack has overflowed. */
function post<T>(method: string, parameters: object): T {
  let answer: { error: Error | null; result?: object } | undefined;
  connect().session.post(method, parameters, (error, result) => (answer = { error, result }));
  if (!answer || answer.error) throw answer?.error ?? new RangeError(`the inspector did not answer ${method}`);
  return answer.result as T;
}
