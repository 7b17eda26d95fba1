import type { ts as TypeScript } from 'ts-morph';
import { pascalCase } from '#k8s/schema';
import { wrappers } from '#authoring';
import { tsMorph } from '#language/load';
import { word, type TypeScriptCode } from './translate/code.js';

const RESERVED = `
  arguments await break case catch class const continue debugger default delete do else enum eval export extends false
  finally for function if implements import in instanceof interface let new null package private protected public return
  static super switch this throw true try typeof undefined var void while with yield
  Array Error Set Math Number Object String Extract Record Partial Matched isKind
  object oldObject params request namespaceObject authorizer
  Authorizer Int JsonValue KubernetesObject NamespaceObject Request cel equal matchesRe2 only policy resource resourcePattern
  ${Object.keys(wrappers).join(' ')}`;

const KIND_GUARD = `const isKind = <T extends { kind: string }, K extends T['kind']>(
  object: T,
  kinds: K[],
): object is Extract<T, { kind: K }> => kinds.some((kind) => object.kind === kind);`;

export function camelCase(text: string): string {
  return pascalCase(text).replace(/^[A-Z]+(?![a-z])|^[A-Z]/, (capitals) => capitals.toLowerCase());
}

/** `wanted`, or else it with the first number after it that makes it free. */
export function unique(wanted: string, isTaken: (name: string) => boolean): string {
  let name = wanted;
  for (let n = 2; isTaken(name); n++) name = `${wanted}${n}`;
  return name;
}

/** The variables and types that some TypeScript names. */
export function namesIn(code: string): Set<string> {
  const names = new Set<string>();
  const { ts } = tsMorph();
  const visit = (node: TypeScript.Node): void => {
    if (ts.isIdentifier(node)) names.add(node.text);
    else if (ts.isPropertyAccessExpression(node)) visit(node.expression);
    else if (ts.isPropertyAssignment(node)) visit(node.initializer);
    else node.forEachChild(visit);
  };
  visit(ts.createSourceFile('part.ts', code, ts.ScriptTarget.Latest));
  return names;
}

/** The names and imports of one module. An import that the final text does not use is not written. */
export class ModuleNames {
  private readonly taken = new Set(RESERVED.trim().split(/\s+/));
  private readonly imports = new Map<string, Map<string, string>>();

  /** Takes `wanted` as a name of the module, or `otherwise` if that is in use. */
  claim(wanted: string, otherwise = wanted): string {
    const name = unique(this.taken.has(wanted) ? otherwise : wanted, (one) => this.taken.has(one));
    this.taken.add(name);
    return name;
  }

  /** A name for a callback's parameter, which hides neither the module's names nor `outer` ones. */
  local(wanted: string, outer: readonly string[]): string {
    return unique(wanted, (one) => this.taken.has(one) || outer.includes(one));
  }

  imported(module: string, name: string): string {
    const names = this.imports.get(module) ?? new Map<string, string>();
    if (!names.has(name)) names.set(name, module === 'vapc' ? name : this.claim(name));
    this.imports.set(module, names);
    return names.get(name)!;
  }

  /** An export of `vapc`. */
  api(name: string): TypeScriptCode {
    return word(this.imported('vapc', name));
  }

  kindGuard(): TypeScriptCode {
    return word('isKind');
  }

  /** The imports and helpers that `body` uses, as paragraphs. */
  preamble(body: string): string[] {
    const inBody = namesIn(body);
    const lines = [...this.imports]
      .sort(([a], [b]) => Number(a.startsWith('.')) - Number(b.startsWith('.')) || a.length - b.length)
      .flatMap(([module, names]) => {
        const used = [...names].filter(([, local]) => inBody.has(local)).sort(([a], [b]) => (a < b ? -1 : 1));
        const specifiers = used.map(([name, local]) =>
          module === 'vapc' && /^[A-Z]/.test(name) ? `type ${name}` : name === local ? name : `${name} as ${local}`,
        );
        specifiers.sort((a, b) => Number(a.startsWith('type ')) - Number(b.startsWith('type ')));
        return specifiers.length === 0 ? [] : `import { ${specifiers.join(', ')} } from '${module}';`;
      });
    return [lines.join('\n'), ...(inBody.has('isKind') ? [KIND_GUARD] : [])];
  }
}
