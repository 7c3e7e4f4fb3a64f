//! Every sampled function against `report` and llvm-objdump.

pub fn check(_: &crate::conformance::suite::Suite) -> anyhow::Result<String> {
    anyhow::bail!("not written yet")
}
