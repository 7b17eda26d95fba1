import { CompileError } from '../compile-error.js';
import { DYN, sameType, typeParameter, type CelType } from '../types.js';

/** Each `.map(x, {x: x})` doubles a type, so a short expression could take for ever to check. */
const LARGEST_TYPE = 2000;

const NULLABLE = new Set(['null', 'opaque', 'object', 'duration', 'timestamp']);

/**
 * Binds type variables as the server's checker does. That is not true unification: a variable that is already bound
 * widens towards `dyn`, so the order of the questions matters, and callers keep the server's order.
 */
export class Unifier {
  private readonly bindings = new Map<string, CelType>();
  private readonly undo: [name: string, previous: CelType | undefined][] = [];
  private count = 0;

  freshVariable(): CelType {
    return typeParameter(`_var${this.count++}`);
  }

  /** The types of a signature, with a fresh variable for each of its type parameters. */
  instantiate(types: readonly CelType[]): CelType[] {
    const variables = new Map<string, CelType>();
    const renew = (type: CelType): CelType => {
      if (type.kind !== 'parameter') return mapParameters(type, renew);
      if (!variables.has(type.name)) variables.set(type.name, this.freshVariable());
      return variables.get(type.name)!;
    };
    return types.map(renew);
  }

  /** Whether each type fits its counterpart. If any does not, nothing is bound. */
  assign(from: readonly CelType[], to: readonly CelType[]): boolean {
    this.undo.length = 0;
    if (this.allFit(from, to)) return true;
    for (const [name, previous] of this.undo.reverse()) {
      if (previous) this.bindings.set(name, previous);
      else this.bindings.delete(name);
    }
    return false;
  }

  /** `type` with what is known of its variables filled in. */
  resolve(type: CelType): CelType {
    return this.substitute(type, (variable) => variable);
  }

  /** The same, with `dyn` for the variables that are still free. */
  finish(type: CelType): CelType {
    return this.substitute(type, () => DYN);
  }

  private substitute(whole: CelType, free: (variable: CelType) => CelType): CelType {
    let parts = 0;
    const visit = (type: CelType): CelType => {
      if (++parts > LARGEST_TYPE)
        throw new CompileError(`a type of more than ${LARGEST_TYPE} parts is too large for vapc`);
      if (type.kind !== 'parameter') return mapParameters(type, visit);
      const bound = this.bindings.get(type.name);
      return bound ? visit(bound) : free(type);
    };
    return visit(whole);
  }

  private allFit(from: readonly CelType[], to: readonly CelType[]): boolean {
    return from.length === to.length && from.every((type, i) => this.fits(type, to[i]!));
  }

  private fits(a: CelType, b: CelType): boolean {
    if (b.kind === 'parameter') {
      const wasBound = this.bindings.has(b.name);
      if (this.bind(b, a)) return true;
      if (wasBound) return false;
    }
    if (a.kind === 'parameter') return this.bind(a, b);
    if (isUnknown(a) || isUnknown(b)) return true;
    if (a.kind === 'null' || b.kind === 'null') return NULLABLE.has(a.kind) && NULLABLE.has(b.kind);
    if (a.kind !== b.kind || a.name !== b.name) return false;
    return a.kind === 'type' || this.allFit(a.parameters, b.parameters);
  }

  private bind(variable: CelType, type: CelType): boolean {
    const bound = this.bindings.get(variable.name);
    if (sameType(variable, type) || (bound && sameType(bound, type))) return true;
    if (bound && !this.fits(type, bound)) return false;
    const widened = bound ? mostGeneral(type, bound) : type;
    if (this.occurs(variable, widened)) return bound !== undefined;
    this.undo.push([variable.name, this.bindings.get(variable.name)]);
    this.bindings.set(variable.name, widened);
    return true;
  }

  private occurs(variable: CelType, within: CelType): boolean {
    if (within.kind !== 'parameter') return within.parameters.some((parameter) => this.occurs(variable, parameter));
    const bound = this.bindings.get(within.name);
    return within.name === variable.name || (bound !== undefined && this.occurs(variable, bound));
  }
}

export function isUnknown(type: CelType): boolean {
  return type.kind === 'dyn' || type.kind === 'error';
}

export function mostGeneral(a: CelType, b: CelType): CelType {
  return isAsGeneral(a, b) ? a : b;
}

function isAsGeneral(a: CelType, b: CelType): boolean {
  if (a.kind === 'dyn' || a.kind === 'parameter') return true;
  if (a.kind !== b.kind || a.name !== b.name) return false;
  return a.kind === 'type' || a.parameters.every((parameter, i) => isAsGeneral(parameter, b.parameters[i]!));
}

function mapParameters(type: CelType, replace: (parameter: CelType) => CelType): CelType {
  return type.parameters.length === 0 ? type : { ...type, parameters: type.parameters.map(replace) };
}
