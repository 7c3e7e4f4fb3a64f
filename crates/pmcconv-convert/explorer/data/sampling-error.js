// Telling which differences are beyond sampling error, with the test that `pmcconv diff` uses for too few runs.

/** A function with fewer samples on both sides together is not tested. */
const LEAST_TESTED_SAMPLES = 10;

/** Self and total are tested apart, and they split a false discovery rate of 5%. */
const FALSE_DISCOVERY_RATE = 0.025;

/** Formula 7.1.26 of Abramowitz and Stegun, which gives the error function to seven places. */
const ERF_SCALE = 0.3275911;
const ERF_COEFFICIENTS = [1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592];

/**
 * @typedef {object} Counts The samples of some functions on one side.
 * @property {ArrayLike<number>} samples
 * @property {number} exposure What they are divided by to be compared: all the side's samples, or its work.
 */

/**
 * Returns the indexes of the functions that differ, after Benjamini and Hochberg's correction for their number.
 * @param {Counts} older
 * @param {Counts} newer
 * @param {boolean} areShares Whether each exposure is the number of all samples.
 * @returns {number[]}
 */
export function beyondSamplingError(older, newer, areShares) {
  const exposure = older.exposure + newer.exposure;
  const tests = [];
  for (let index = 0; index < newer.samples.length; index++) {
    const both = older.samples[index] + newer.samples[index];
    if (both < LEAST_TESTED_SAMPLES) continue;
    const pooled = both / exposure;
    const variance = pooled * (areShares ? 1 - pooled : 1) * (1 / older.exposure + 1 / newer.exposure);
    const difference = newer.samples[index] / newer.exposure - older.samples[index] / older.exposure;
    tests.push({ index, p: variance > 0 ? twoSidedP(difference / Math.sqrt(variance)) : 1 });
  }
  tests.sort((a, b) => a.p - b.p);
  let found = tests.length;
  while (found > 0 && !(tests[found - 1].p <= (FALSE_DISCOVERY_RATE * found) / tests.length)) found--;
  return tests.slice(0, found).map((test) => test.index);
}

/** @param {number} z A score of the standard normal distribution. */
function twoSidedP(z) {
  const x = Math.abs(z) / Math.SQRT2;
  const t = 1 / (1 + ERF_SCALE * x);
  return ERF_COEFFICIENTS.reduce((sum, coefficient) => (sum + coefficient) * t, 0) * Math.exp(-x * x);
}
