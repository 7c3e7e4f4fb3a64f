// Seeded choices, so that a failure repeats.

// These are the constants of Park and Miller's generator. Their product fits a double exactly.
const MULTIPLIER = 48271;
const MODULUS = 2 ** 31 - 1;

export class Random {
  /** @param {number} seed A positive whole number. */
  constructor(seed) {
    this.state = seed;
  }

  /** A number from 0 up to, but not including, 1. */
  share() {
    this.state = (this.state * MULTIPLIER) % MODULUS;
    return this.state / MODULUS;
  }

  /** @param {number} probability */
  chance(probability) {
    return this.share() < probability;
  }

  /** @param {number} limit */
  below(limit) {
    return Math.floor(this.share() * limit);
  }

  /**
   * @template T
   * @param {T[]} choices
   */
  pick(choices) {
    return choices[this.below(choices.length)];
  }
}
