// `cargo xtask` gives each script its job as one argument of JSON, and reads its findings as JSON.

/**
 * Does the job that the command line holds.
 * @template Job
 * @param {(job: Job) => Promise<object>} work
 */
export async function runJob(work) {
  const findings = await work(JSON.parse(process.argv[2]));
  process.stdout.write(JSON.stringify(findings));
}
