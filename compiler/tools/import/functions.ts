/** Each expression of a policy as a function: translated where that keeps its meaning, and raw CEL where not. */
import type { Path } from '#base';
import { NEWEST_KUBERNETES, type PolicyManifest } from '#k8s/api';
import {
  admissionEnvironment,
  compile,
  group,
  indent,
  LINE,
  render,
  sameType,
  SOFT_LINE,
  variableType,
  type CelType,
  type Expr,
  type Program,
} from '#cel';
import type { ContextInput } from './inputs.js';
import { camelCase, namesIn, type ModuleNames } from './names.js';
import { commentsIn, rawTemplate } from './raw.js';
import { arrowBody, logical, oneLine, returned, text, word, type TypeScriptCode } from './translate/code.js';
import { exactTest, isTest, testOf } from './translate/conditions.js';
import { BOOL, isOnly, mayBe, type ValueKinds } from './translate/kinds.js';
import { brief, TranslationScope, Untranslatable } from './translate/scope.js';
import { computed, named, type TranslatedValue } from './translate/terms.js';
import { atom, codeOfTest, KnownFacts, not, type BooleanTest } from './translate/tests.js';
import { isolated, valueOf } from './translate/values.js';

const WIDTH = 120;

/** The code for one expression of the manifest. */
export interface WrittenExpression {
  readonly path: Path;
  readonly code: string;
  /** The comments of its CEL. */
  readonly comments?: readonly string[];
  /** For a `messageExpression`: whether the code gives the plain `message` where the expression fails. */
  readonly keepsMessage?: boolean;
  /** Why it is raw CEL, if it is. */
  readonly fallback?: { readonly reason: string; readonly node?: Expr };
}

export interface PolicyFunctionsOptions {
  readonly spec: PolicyManifest['spec'];
  readonly inputs: ReadonlyMap<string, ContextInput>;
  readonly isNamespaced: boolean;
  readonly names: ModuleNames;
  /** The compiler's reason for refusing an earlier translation of an expression. */
  readonly refusalOf: (path: Path) => string | undefined;
}

interface Variable {
  readonly path: Path;
  readonly program: Program;
  readonly comments: readonly string[];
  /** The constant that holds it. */
  readonly name: string;
  /** The call that computes it in a function, unless it is the same for every request. */
  call?: string;
  kinds?: ValueKinds;
  /** Whether it holds a CEL optional, so that `undefined` is no failure. */
  isOptional?: boolean;
  /** The helper that gives it as raw CEL, once something needs that. */
  rawName?: string;
  written?: WrittenExpression;
  fallback?: WrittenExpression['fallback'];
}

/**
 * A boolean variable that can fail has three helpers, of which only those in use are written. One gives `undefined` for
 * a failure. The other two give `false` and `true`, which is all that most conditions need, and is much shorter.
 */
const variantKey = (name: string, onError: boolean): string => `${name} or ${onError}`;

type Translation =
  | { readonly body: TypeScriptCode; readonly kinds: ValueKinds; readonly isOptional?: boolean }
  | NonNullable<WrittenExpression['fallback']>;

/** What a function returns, and the condition under which it throws first. */
type FunctionBody = TypeScriptCode & { readonly throwsIf?: TypeScriptCode };

const FAILURE = 'a value is absent or not valid';

/** For a match condition or an annotation, whose error is neither true nor false: it fails the whole policy. */
function orThrow(code: TypeScriptCode, { succeeds }: TranslationScope): FunctionBody {
  return succeeds === true ? code : { ...code, throwsIf: codeOfTest(not(succeeds)) };
}

export class PolicyFunctions {
  private readonly variables = new Map<string, Variable>();
  private readonly types = new Map<string, CelType>();

  constructor(private readonly options: PolicyFunctionsOptions) {
    for (const [i, { name, expression }] of (options.spec.variables ?? []).entries()) {
      const program = this.compile(expression);
      const wanted = camelCase(name).replace(/^(?![a-z])/, 'value');
      this.addVariable(name, wanted, {
        path: ['spec', 'variables', i, 'expression'],
        program,
        comments: commentsIn(expression),
      });
      this.types.set(name, variableType(program.type));
    }
  }

  /** Where the CEL fails, the function gives `onError`, or throws if there is none. */
  predicate(key: string, path: Path, expression: string, onError?: boolean): WrittenExpression {
    return this.write(key, path, expression, 'boolean', (expr, scope) => {
      return onError === undefined
        ? orThrow(codeOfTest(exactTest(expr, scope)), scope)
        : codeOfTest(testOf(expr, scope, onError));
    });
  }

  /** The server shows `otherwise` where the expression fails. */
  message(key: string, path: Path, expression: string, otherwise: string): WrittenExpression {
    const written = this.write(key, path, expression, 'string', (expr, scope) => {
      const term = isolated(expr, scope, text(otherwise));
      return mayBe(scope.kindsOf(term), 'undefined')
        ? logical('??', [scope.codeOf(term), text(otherwise)])
        : scope.codeOf(term);
    });
    return { ...written, keepsMessage: written.code.includes(oneLine(text(otherwise))) };
  }

  annotation(key: string, path: Path, expression: string): WrittenExpression {
    return this.write(key, path, expression, 'string', (expr, scope) =>
      orThrow(scope.codeOf(scope.present(valueOf(expr, scope), expr)), scope),
    );
  }

  /** The declarations of the variables that `code` needs, each after those that it needs itself. */
  helpersFor(code: string): WrittenExpression[] {
    const helpers: WrittenExpression[] = [];
    const needed = namesIn(code);
    const add = (helper: WrittenExpression): void => {
      helpers.unshift(helper);
      for (const name of namesIn(helper.code)) needed.add(name);
    };
    for (const variable of [...this.variables.values()].reverse()) {
      const { path, rawName, written, fallback } = variable;
      if (rawName && needed.has(rawName))
        add({ path, fallback, code: `const ${rawName} = () => ${this.rawVariable(variable)};` });
      if (written && needed.has(variable.name)) add(written);
    }
    return helpers;
  }

  private compile(expression: string): Program {
    const variables = new Map(this.types);
    return compile(
      expression,
      admissionEnvironment({ kubernetes: NEWEST_KUBERNETES, params: true, authorizer: true, variables }),
    );
  }

  private write(
    key: string,
    path: Path,
    expression: string,
    type: string,
    translate: (expr: Expr, scope: TranslationScope) => FunctionBody,
  ): WrittenExpression {
    const program = this.compile(expression);
    const result = this.attempt(path, program, translate);
    if ('reason' in result) return { path, fallback: result, code: `${key}: () => ${this.raw(program, type)}` };
    const parameters = (used: readonly string[]): string => (used.length === 0 ? '' : `{ ${used.join(', ')} }`);
    return { path, comments: commentsIn(expression), code: this.arrow(`${key}: `, parameters, result, WIDTH - 7).code };
  }

  private attempt<T extends object>(
    path: Path,
    { expr, checked }: Program,
    translate: (expr: Expr, scope: TranslationScope) => T,
  ): T | NonNullable<WrittenExpression['fallback']> {
    const { names, isNamespaced, refusalOf } = this.options;
    const input = (name: string, node: Expr): TranslatedValue => this.input(name, node, path[1] === 'matchConditions');
    const around = {
      checked,
      names,
      isNamespaced,
      input,
      variable: this.variable.bind(this),
      variableAsTest: this.variableAsTest.bind(this),
    };
    const reason = refusalOf(path);
    try {
      return reason === undefined ? translate(expr, new TranslationScope(around, new KnownFacts())) : { reason };
    } catch (error) {
      if (error instanceof Untranslatable) return { reason: error.message, node: error.node };
      throw error;
    }
  }

  private input(name: string, node: Expr, isCondition: boolean): TranslatedValue {
    if (name === 'authorizer.requestResource')
      return computed(word(name), this.options.inputs.get('authorizer')!.kinds);
    const input = isCondition && name === 'namespaceObject' ? undefined : this.options.inputs.get(name);
    if (input) return named(name, input.kinds);
    throw new Untranslatable(`${brief(node)} has no counterpart here`, node);
  }

  private variable(name: string, node: Expr): TranslatedValue {
    const variable = this.variables.get(name)!;
    if (variable.kinds) return { ...named(variable.name, variable.kinds), isOptional: variable.isOptional };
    throw new Untranslatable(`it uses ${brief(node)}, which stays CEL`, node);
  }

  private variableAsTest(name: string, onError: boolean): BooleanTest | undefined {
    const variant = this.variables.get(variantKey(name, onError));
    return variant?.kinds && atom(word(variant.name));
  }

  private addVariable(key: string, wanted: string, source: Pick<Variable, 'path' | 'program' | 'comments'>): void {
    const translate = (how: (expr: Expr, scope: TranslationScope) => TranslatedValue): Translation =>
      this.attempt(source.path, source.program, (expr, scope) => {
        const term = how(expr, scope);
        return { body: scope.codeOf(term), kinds: scope.kindsOf(term), isOptional: term.isOptional };
      });
    const add = (as: string, name: string, translation: Translation): void => {
      const variable = { ...source, name: this.options.names.claim(name, `${name}Value`) };
      this.writeHelper(variable, translation);
      this.variables.set(as, variable);
    };
    // This gives `undefined` where the variable would fail, so it can be called before it is known to be needed.
    const exact = translate((expr, scope) => {
      const trial = scope.inner();
      const term = valueOf(expr, trial);
      return term.isOptional && trial.succeeds === true ? term : isolated(expr, scope);
    });
    const isFallibleTest =
      'kinds' in exact &&
      (isTest(source.program.expr) || source.program.type.kind === 'bool') &&
      mayBe(exact.kinds, 'undefined');
    add(key, isFallibleTest ? `${wanted}OrUndefined` : wanted, exact);
    if (!isFallibleTest) return;
    for (const onError of [false, true]) {
      const translation = translate((expr, scope) => computed(codeOfTest(testOf(expr, scope, onError)), BOOL));
      add(variantKey(key, onError), onError ? `${wanted}OrFails` : wanted, translation);
    }
  }

  private writeHelper(variable: Variable, result: Translation): void {
    const { path, name, comments } = variable;
    if ('reason' in result) {
      variable.fallback = result;
      return;
    }
    const { body, kinds } = result;
    const { inputs, names } = this.options;
    const helper = names.claim(`${name}Of`);
    const parameters = (used: readonly string[]): string =>
      used.map((one) => `${one}: ${inputs.get(one)!.type}`).join(', ');
    const { code, used } = this.arrow(`const ${helper} = `, parameters, body, WIDTH - 1);
    // Without its type a constant is a literal type, which TypeScript will not compare with another.
    const scalar = isOnly(kinds, 'string') ? ': string' : isOnly(kinds, 'int', 'double') ? ': number' : '';
    const type = oneLine(body) === '[]' ? ': never[]' : scalar;
    const constant = render([`const ${name}${type} = `, body.layout, ';'], WIDTH);
    variable.kinds = kinds;
    variable.isOptional = result.isOptional;
    variable.call = used.length > 0 ? `${helper}(${used.join(', ')})` : undefined;
    variable.written = { path, comments, code: used.length > 0 ? `${code};` : constant };
  }

  private arrow(
    lead: string,
    parameters: (used: readonly string[]) => string,
    body: FunctionBody,
    width: number,
  ): { code: string; used: string[] } {
    const inBody = namesIn([body, body.throwsIf].map((code) => (code ? `(${oneLine(code)});` : '')).join(''));
    const constants = [...this.variables.values()].flatMap(({ name, call }) =>
      call && inBody.has(name) ? `const ${name} = ${call};` : [],
    );
    const inConstants = namesIn(constants.join(''));
    const used = [...this.options.inputs.keys()].filter((name) => inBody.has(name) || inConstants.has(name));
    const head = `${lead}(${parameters(used)}) =>`;
    const check = body.throwsIf && [
      group('if (', indent(SOFT_LINE, body.throwsIf.layout), SOFT_LINE, ')'),
      ` throw new Error('${FAILURE}');`,
    ];
    if (constants.length === 0 && !check)
      return { used, code: render(group(head, indent(LINE, arrowBody(body))), width) };
    const statements = [...constants, ...(check ? [check] : []), returned(body)].map((statement) => ['\n', statement]);
    return { used, code: render([head, ' {', indent(statements), '\n', '}'], width) };
  }

  private raw(program: Program, type: string): string {
    const template = rawTemplate(program, (name) => {
      const variable = this.variables.get(name)!;
      return `${(variable.rawName ??= this.options.names.claim(`${variable.name}Cel`))}()`;
    });
    return `${this.options.names.imported('vapc', 'cel')}${type === 'boolean' ? '' : `<${type}>`}${template}`;
  }

  /** The server treats most variables as `dyn`. An expression may type-check only because of that, so `dyn()` is kept. */
  private rawVariable({ program }: Variable): string {
    const { names } = this.options;
    const code = this.raw(program, names.imported('vapc', 'JsonValue'));
    return sameType(variableType(program.type), program.type) ? code : code.replace('`', '`dyn(').replace(/`$/, '\n)`');
  }
}
