//! Naming a set of CPUs in a message.

use pmcconv_model::Cpu;

/// Names CPUs that are in rising order, as in `CPU 1` or `CPUs 0-3,5`.
pub(super) fn name_cpus(cpus: &[Cpu]) -> String {
    let runs: Vec<_> = cpus
        .chunk_by(|cpu, next| next.0 - cpu.0 == 1)
        .map(|run| match run {
            [first, .., last] => format!("{}-{}", first.0, last.0),
            _ => run[0].0.to_string(),
        })
        .collect();
    let noun = if cpus.len() == 1 { "CPU" } else { "CPUs" };
    format!("{noun} {}", runs.join(","))
}
