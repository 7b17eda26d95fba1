/** What is done about a call of a captured function, apart from inlining it. */
import { packageExportOf, type AnyFunction } from '#language/load';
import { runAtBuildTime, type ConstantCall } from './build-time.js';
import { invoke } from './calls.js';
import { loweredHelper } from './generated-code.js';
import { Refused, type Lowering } from './lowering.js';
import { adviceFor } from './package-advice.js';
import { refusals } from './refusal.js';
import { isKnown, known, NEVER, UNDEFINED, type JsValue, type KnownValue } from './value.js';

/** Lowerings that are inside a call on constants. Only the outermost such call is run if it cannot be inlined. */
const inConstantCall = new WeakSet<Lowering>();

export function callFunctionValue(
  cx: Lowering,
  callee: JsValue,
  args: readonly JsValue[],
  self: JsValue = UNDEFINED,
): JsValue {
  if (args.some(({ kind }) => kind === 'never')) return NEVER;
  return cx.use(callee, (leaf) => {
    const inlined = (): JsValue => invoke(cx, leaf, args, self);
    if (!isKnown(leaf) || typeof leaf.value !== 'function') return inlined();
    const fn = leaf.value as AnyFunction;
    const helper = loweredHelper(cx, leaf, args);
    if (helper || cx.builtins.has(fn)) return helper ?? inlined();
    const readsThis = (): boolean =>
      cx.captures.current(fn).words.has('this') || !cx.captures.current(fn).inspection.location;
    if (inConstantCall.has(cx) || !args.every(isKnown) || (readsThis() && !isKnown(self)))
      return withAdvice(fn, inlined);
    const [receiver, values] = [readsThis() ? (self as KnownValue).value : undefined, args.map(({ value }) => value)];
    const run = (): unknown => Reflect.apply(fn, receiver, values);
    return inlinedOrRun(cx, { fn, name: nameOf(leaf), inputs: [receiver, ...values], run }, inlined);
  });
}

/** `new Type(…)`, for a class that is not JavaScript's own. */
export function constructedAtBuildTime(cx: Lowering, type: JsValue, args: readonly JsValue[]): JsValue {
  const fn = isKnown(type) && typeof type.value === 'function' && (type.value as AnyFunction);
  if (!fn || !args.every(isKnown)) {
    const help =
      (fn && adviceFor(packageExportOf(fn))) ||
      'use a plain object, and functions that take it: `const image = { name, tag }`';
    return cx.refuse(refusals.unsupported('`new` with a value from the request', help));
  }
  const inputs = args.map(({ value }) => value);
  const result = runAtBuildTime(cx, {
    fn,
    name: nameOf(known(fn)),
    inputs,
    run: () => Reflect.construct(fn, inputs) as unknown,
  });
  return 'kind' in result ? result : cx.refuse(result);
}

function nameOf({ value, label }: KnownValue): string {
  const fn = value as AnyFunction;
  return packageExportOf(fn)?.name ?? (fn.name || label || 'this function');
}

function inlinedOrRun(cx: Lowering, call: ConstantCall, inlined: () => JsValue): JsValue {
  inConstantCall.add(cx);
  try {
    const translated = cx.attemptBriefly(inlined);
    const result = translated && translated.kind !== 'unavailable' ? translated : runAtBuildTime(cx, call);
    if ('kind' in result) return result;
    // In the author's own code, inlining points at the very place.
    if (!packageExportOf(call.fn)) return inlined();
    const help = 'call it outside the function, where any code can run, and keep the result in a `const`';
    return cx.attempt(inlined) ?? cx.refuse({ ...result, help });
  } finally {
    inConstantCall.delete(cx);
  }
}

/** The author cannot change a package's code, so a refusal in it says what to call instead. */
function withAdvice(fn: AnyFunction, inlined: () => JsValue): JsValue {
  const origin = packageExportOf(fn);
  try {
    return inlined();
  } catch (thrown) {
    if (!origin || !(thrown instanceof Refused)) throw thrown;
    const { span, notes = [] } = thrown.diagnostics[0]!;
    const isInPackage = notes.some(({ message }) => message.startsWith('in a package'));
    if (!isInPackage) throw thrown;
    // A package's function may call another of its exports, and the author knows only the outermost.
    const refusal = {
      id: thrown.refusal.id,
      message: `\`${origin.name}\` from \`${origin.specifier}\` cannot be translated: ${thrown.refusal.message.replace(/^.*? cannot be translated: /, '')}`,
      help:
        adviceFor(origin) ??
        (thrown.refusal.id === 'kubernetes-version'
          ? thrown.refusal.help
          : 'write this step with the methods of strings and arrays, such as `split`, `filter` and `some`'),
    };
    throw new Refused(refusal, { span: span!, notes });
  }
}
