/** About what a frame or a start costs, with all that follows from it here. */
const MS_PER_INPUT = 0.2;
const LONGEST_MS = 200;
/** Its cases come from disk, which takes longer, and more memory. */
const FULL_SHARE = 0.3;
/** While the daemon is busy, the slow lane still gets this much this often. */
const TRICKLE = { share: 0.06, everyMs: 10 };

/** Gives the slow lane the time that other cases leave, and a trickle when they leave none. */
export class Pace {
  #busyUntil = 0;
  #servedAt = 0;

  /** When the slow lane may next have a share. */
  get dueAt(): number {
    return Math.min(this.#busyUntil, this.#servedAt + TRICKLE.everyMs);
  }

  /** For each start, and each frame on another lane. */
  noteInput(now: number): void {
    this.#busyUntil = Math.min(Math.max(this.#busyUntil, now) + MS_PER_INPUT, now + LONGEST_MS);
  }

  /** What it gets in this turn, as a part of what the other lanes get. */
  takeShare(now: number): number {
    if (now < this.dueAt) return 0;
    this.#servedAt = now;
    return now < this.#busyUntil ? TRICKLE.share : FULL_SHARE;
  }
}
