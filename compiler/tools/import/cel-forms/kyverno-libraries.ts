/** The functions that Kyverno adds to CEL. Each is written in the API server's CEL, or refused by name. */
import { mapChildren, nodesOf, parse, print, type Call, type Expr } from '#cel';
import { Untranslatable } from '../format.js';
import type { SourceCel } from './cel-policy.js';
import { imagePart, imageTest } from './image-functions.js';
import { isNamed, rewritten, treeOf } from './rewrite.js';

const KEEP = 'keep it in Kyverno';
const CANNOT = 'and a native policy cannot';
const NO_COUNTERPART = "has no counterpart in the API server's CEL";

/** By the name of a function, or of the namespace that it is called on. */
const REFUSALS = new Map<string, readonly [reason: string, help?: string]>([
  ['resource', [`looks up other objects, ${CANNOT}`, `${KEEP}; or, for one known object, write it with \`params\``]],
  ['globalContext', [`reads Kyverno's cache of other objects, ${CANNOT}`]],
  ['http', [`calls a web service, ${CANNOT}`]],
  ['image', [`asks a registry, ${CANNOT}`]],
  ['time', [`needs the clock or Kyverno's functions of time, and a native policy has neither`]],
  ['random', [`makes random text, ${CANNOT}`]],
  ...['json', 'yaml', 'x509', 'base64', 'math', 'proto', 'hash', 'md5', 'sha1', 'sha256', 'listObjToMap'].map(
    (name) => [name, [NO_COUNTERPART]] as const,
  ),
]);

/** The expression with Kyverno's own functions replaced. Throws `Untranslatable` for one that cannot be. */
export function inNativeCel(cel: SourceCel): string {
  const text = rewritten(cel, (node) => nativeFormOf(node, cel));
  refuseLibraries(treeOf({ ...cel, text }), [], cel);
  return text;
}

function nativeFormOf(node: Expr, cel: SourceCel): Expr | undefined {
  if (node.kind === 'select' && isFunction(node.operand, 'parseServiceAccount'))
    return serviceAccountPart(node.operand.args[0]!, node.field);
  if (node.kind !== 'call') return undefined;
  if (isFunction(node.target, 'image', 'parseImageReference')) return imagePart(node.target.args[0]!, node.name);
  if (!node.target && node.name === 'isImage' && node.args[0]) return imageTest(node.args[0]);
  if (isNamed(node.target, 'cel') && node.name === 'bind') return withoutBinding(node, cel);
  if (isNamed(node.target, 'math') && node.args.length > 0 && ['greatest', 'least'].includes(node.name)) {
    const numbers =
      node.args.length === 1 ? `(${print(node.args[0]!)})` : `[${node.args.map((one) => print(one)).join()}]`;
    return parse(`${numbers}.${node.name === 'least' ? 'min' : 'max'}()`);
  }
  return undefined;
}

function isFunction(node: Expr | undefined, ...names: string[]): node is Call {
  return node?.kind === 'call' && !node.target && names.includes(node.name) && node.args.length === 1;
}

/** Both parts are empty for a user who is no service account. */
function serviceAccountPart(username: Expr, field: string): Expr | undefined {
  const [name, index] = [`(${print(username)})`, ['Namespace', 'Name'].indexOf(field)];
  if (index < 0) return undefined;
  return parse(`${name}.matches('^system:serviceaccount:[^:]*:') ? ${name}.split(':', 4)[${index + 2}] : ''`);
}

/** `cel.bind(x, value, body)` is the body with the value in place of `x`. */
function withoutBinding({ args: [name, value, body] }: Call, cel: SourceCel): Expr | undefined {
  if (name?.kind !== 'identifier' || !value || !body) return undefined;
  const replace = (node: Expr): Expr => {
    if (isNamed(node, name.name)) return value;
    if (node.kind !== 'comprehension') return mapChildren(node, replace);
    if (node.variables.includes(name.name)) return { ...node, range: replace(node.range) };
    const hidden = node.variables.find((one) => [...nodesOf(value)].some((inner) => isNamed(inner, one)));
    if (hidden === undefined) return mapChildren(node, replace);
    const reason = `the name \`${hidden}\` has two meanings around a \`cel.bind\``;
    throw new Untranslatable(reason, 'rename one of them, and import it again', cel.span());
  };
  return replace(body);
}

/** `locals` are the loop variables, which hide a namespace of the same name: `images.all(image, …)`. */
function refuseLibraries(node: Expr, locals: readonly string[], cel: SourceCel): void {
  if (node.kind === 'call') {
    const namespace = node.target?.kind === 'identifier' ? node.target.name : undefined;
    const name = node.target ? namespace : node.name;
    const isParser = isFunction(node, 'image', 'parseImageReference');
    const refusal = isParser
      ? ([
          'is translated only where a method follows at once',
          'write it as in `image(c.image).registry()`, and import it again',
        ] as const)
      : name === undefined || (namespace && locals.includes(namespace))
        ? undefined
        : REFUSALS.get(name);
    if (refusal) {
      const called = namespace ? `${namespace}.${node.name}` : node.name;
      throw new Untranslatable(`Kyverno's \`${called}\` ${refusal[0]}`, refusal[1] ?? KEEP, cel.span());
    }
  }
  mapChildren(node, (child) => {
    const isInLoop = node.kind === 'comprehension' && child !== node.range;
    refuseLibraries(child, isInLoop ? [...locals, ...node.variables] : locals, cel);
    return child;
  });
}
