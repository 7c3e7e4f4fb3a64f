/**
 * The median of several measurements, which are taken one after another.
 * @param {number} runs
 * @param {(run: number) => Promise<number>} measure
 */
export async function medianOf(runs, measure) {
  const values = [];
  for (let run = 0; run < runs; run++) values.push(await measure(run));
  values.sort((a, b) => a - b);
  return values[Math.floor(runs / 2)];
}
