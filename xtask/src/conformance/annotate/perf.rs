//! The shares of instructions against `perf annotate`.

pub fn check(_: &crate::conformance::suite::Suite) -> anyhow::Result<String> {
    anyhow::bail!("not written yet")
}
