import type { Cache } from '#base';
import type { FormulaAnswer, FormulaMemory } from '#analysis/solve';

const MOST_ANSWERS = 1000;

/** Z3's latest answers to one policy's formulas. Each is a fact about its formula alone, so no edit can outdate it. */
export class RememberedAnswers implements FormulaMemory {
  private readonly entry: readonly [name: string, key: string];
  private answers?: Map<string, FormulaAnswer>;
  private hasGrown = false;

  constructor(
    private readonly cache: Cache,
    policy: string,
  ) {
    this.entry = [`formulas ${policy}`, 'answers'];
  }

  get(key: string): FormulaAnswer | undefined {
    return this.all().get(key);
  }

  set(key: string, answer: FormulaAnswer): void {
    this.all().set(key, answer);
    this.hasGrown = true;
  }

  save(): void {
    if (this.hasGrown) this.cache.set(...this.entry, [...this.all()].slice(-MOST_ANSWERS));
    this.hasGrown = false;
  }

  private all(): Map<string, FormulaAnswer> {
    return (this.answers ??= new Map(this.cache.get<[string, FormulaAnswer][]>(...this.entry)));
  }
}
