// Lists of CPUs, spelt as `--cpu` takes them.

const HIGHEST_CPU = 65535;
const CPU_RUN = /^\s*(?<first>\d+)\s*(?:-\s*(?<last>\d+)\s*)?$/;

/**
 * Returns a list such as `0-3,8`.
 * @param {number[]} cpus
 * @returns {string}
 */
export function formatCpus(cpus) {
  /** @type {{first: number, last: number}[]} */
  const runs = [];
  for (const cpu of cpus.toSorted((a, b) => a - b)) {
    const run = runs.at(-1);
    if (run && cpu <= run.last + 1) run.last = cpu;
    else runs.push({ first: cpu, last: cpu });
  }
  return runs.map(({ first, last }) => (first === last ? `${first}` : `${first}-${last}`)).join(",");
}

/**
 * Reads a list such as `0-3,8`.
 * @param {string} text
 * @returns {number[] | null} The CPUs in rising order, or null if the text is no list.
 */
export function parseCpus(text) {
  /** @type {Set<number>} */
  const cpus = new Set();
  for (const part of text.split(",")) {
    const run = CPU_RUN.exec(part)?.groups;
    if (!run) return null;
    const first = Number(run.first);
    const last = Number(run.last ?? run.first);
    if (first > last || last > HIGHEST_CPU) return null;
    for (let cpu = first; cpu <= last; cpu++) cpus.add(cpu);
  }
  return [...cpus].sort((a, b) => a - b);
}
