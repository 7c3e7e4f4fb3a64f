//! `perf script` text against inferno's folding and perf.data.

pub fn check(_: &crate::conformance::suite::Suite) -> anyhow::Result<String> {
    anyhow::bail!("not written yet")
}
