/** A map that forgets its oldest entries. It keeps at least the newest half of `capacity`. */
export class Recent<Value> {
  readonly #half: number;
  #newer = new Map<string, Value>();
  #older = new Map<string, Value>();
  #weight = 0;

  /** `capacity` is in the unit of the weights that `set` is given. */
  constructor(capacity: number) {
    this.#half = capacity / 2;
  }

  get(key: string): Value | undefined {
    return this.#newer.get(key) ?? this.#older.get(key);
  }

  *values(): Generator<Value> {
    yield* this.#newer.values();
    yield* this.#older.values();
  }

  set(key: string, value: Value, weight = 1): void {
    if (this.#weight >= this.#half) {
      this.#older = this.#newer;
      this.#newer = new Map();
      this.#weight = 0;
    }
    this.#newer.set(key, value);
    this.#weight += weight;
  }
}
