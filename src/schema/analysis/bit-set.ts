/** A set of the integers below a fixed size. Sets that are combined must have the same size. */
export class BitSet {
  readonly #words: Int32Array;

  constructor(
    readonly size: number,
    members: Iterable<number> = [],
  ) {
    this.#words = new Int32Array(Math.ceil(size / 32));
    for (const member of members) this.add(member);
  }

  has(member: number): boolean {
    return (this.#word(member >> 5) & (1 << member)) !== 0;
  }

  add(member: number): void {
    this.#words[member >> 5] = this.#word(member >> 5) | (1 << member);
  }

  delete(member: number): void {
    this.#words[member >> 5] = this.#word(member >> 5) & ~(1 << member);
  }

  copy(): BitSet {
    const copy = new BitSet(this.size);
    copy.#words.set(this.#words);
    return copy;
  }

  /** Adds the members of `other`, tells `onNew` of each new one, and says if there was any. */
  addAll(other: BitSet, onNew?: (member: number) => void): boolean {
    let grew = false;
    for (let index = 0; index < this.#words.length; index++) {
      let fresh = other.#word(index) & ~this.#word(index);
      if (fresh === 0) continue;
      grew = true;
      this.#words[index] = this.#word(index) | fresh;
      for (; onNew && fresh !== 0; fresh &= fresh - 1) {
        onNew(32 * index + 31 - Math.clz32(fresh & -fresh));
      }
    }
    return grew;
  }

  keepOnly(other: BitSet): this {
    for (let index = 0; index < this.#words.length; index++) {
      this.#words[index] = this.#word(index) & other.#word(index);
    }
    return this;
  }

  deleteAll(other: BitSet): this {
    for (let index = 0; index < this.#words.length; index++) {
      this.#words[index] = this.#word(index) & ~other.#word(index);
    }
    return this;
  }

  members(): number[] {
    const members: number[] = [];
    new BitSet(this.size).addAll(this, (member) => members.push(member));
    return members;
  }

  #word(index: number): number {
    return this.#words[index] ?? 0;
  }
}
