/** @import { Meta } from "../data/types.js" */

/**
 * Returns the description of ten seconds in bins of 20 ms.
 * @param {Partial<Meta>} [change]
 * @returns {Meta}
 */
export function exampleMeta(change = {}) {
  return {
    version: 1,
    title: "log",
    inputs: ["log.pmc"],
    facts: [],
    warnings: [],
    coarsened: [],
    command: { inputs: ["log.pmc"], flags: [], filters: [] },
    events: [{ name: "cycles", input: 0, samples: 0, unit: "samples", weightUnit: "samples" }],
    defaultEvent: 0,
    comparedEvent: null,
    comparesCounts: false,
    runs: null,
    holds: { times: true, cpus: true, processes: true },
    annotate: false,
    maxDepth: null,
    time: { step: 20e6, firstBin: 0, binCount: 500, start: 0, end: 10e9 },
    newTime: null,
    cpus: [0, 1],
    gaps: [],
    marks: [],
    bursts: [],
    processes: ["sh", "sshd", "g++"],
    threads: [],
    files: [],
    tracks: { event: [], process: [], thread: [], cpu: [], flags: [] },
    ...change,
  };
}
