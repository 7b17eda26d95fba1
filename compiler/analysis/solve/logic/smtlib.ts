/** Terms as SMT-LIB text, and Z3's values back. A text is of an uninterpreted sort: Z3 knows only which are equal. */
import { NOT } from './boolean.js';
import { subterms, type Constant, type Sort, type Term } from './term.js';

export class Script {
  private pending = ['(declare-sort Text 0)'];
  private readonly declared = new Set<Term>();
  private readonly functions = new Map<string, string>();
  private readonly texts: string[] = [];

  /** The name of a term, which the next `take` defines. */
  name(root: Term): string {
    const known = this.texts.length;
    for (const term of subterms([root], this.declared)) this.declare(term);
    if (this.texts.length > Math.max(known, 1)) this.pending.push(`(assert (distinct ${this.texts.join(' ')}))`);
    return reference(root);
  }

  assert(term: Term): void {
    const name = this.name(term);
    this.pending.push(`(assert ${name})`);
  }

  /** The commands that Z3 has not seen yet. */
  take(): string {
    return this.pending.splice(0).join('\n');
  }

  private declare(term: Term): void {
    const { sort, operator, args, unknown, value } = term;
    if (operator === NOT || (value !== undefined && sort !== 'Text')) return;
    const name = reference(term);
    this.pending.push(`(declare-const ${name} ${sort})`);
    if (value !== undefined) this.texts.push(name);
    const [least, most] = unknown?.range?.map(literal) ?? [];
    if (least) this.pending.push(`(assert (<= ${least} ${name} ${most}))`);
    if (operator === undefined) return;
    const symbol = operator.smt ?? this.uninterpreted(term);
    this.pending.push(`(assert (= ${name} (${symbol} ${args.map(reference).join(' ')})))`);
  }

  private uninterpreted({ operator, args, sort }: Term): string {
    const signature = `(${args.map((arg) => arg.sort).join(' ')}) ${sort}`;
    const key = `${signature} ${operator!.name}`;
    let symbol = this.functions.get(key);
    if (symbol === undefined) {
      this.functions.set(key, (symbol = `f${this.functions.size}`));
      this.pending.push(`(declare-fun ${symbol} ${signature})`);
    }
    return symbol;
  }
}

function reference(term: Term): string {
  if (term.operator === NOT) return `(not ${reference(term.args[0]!)})`;
  return term.value === undefined || term.sort === 'Text' ? `t${term.id}` : literal(term.value);
}

function literal(value: Constant): string {
  if (typeof value === 'boolean' || typeof value === 'string') return String(value);
  if (value < 0) return `(- ${literal(-value)})`;
  if (typeof value === 'bigint') return String(value);
  let [numerator, denominator] = [value, 1n];
  for (; !Number.isInteger(numerator); denominator *= 2n) numerator *= 2;
  return `(/ ${BigInt(numerator)}.0 ${denominator}.0)`;
}

/** The answer to `get-value`, in the order of `terms`. */
export function readValues(answer: string, terms: readonly Term[]): Map<Term, Constant> {
  const values = answer.split(/\(t\d+\s/).slice(1);
  return new Map(terms.map((term, i) => [term, readValue(values[i]!, term.sort)]));
}

function readValue(text: string, sort: Sort): Constant {
  if (sort === 'Bool') return text.includes('true');
  const [numerator = '0', denominator = '1'] = text.match(/[\d.]+/g) ?? [];
  const signed = `${text.includes('-') ? '-' : ''}${numerator}`;
  return sort === 'Int' ? BigInt(signed) : Number(signed) / Number(denominator);
}
