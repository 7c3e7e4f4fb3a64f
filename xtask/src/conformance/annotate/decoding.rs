//! The instruction boundaries of whole libraries against llvm-objdump.

pub fn check(_: &crate::conformance::suite::Suite) -> anyhow::Result<String> {
    anyhow::bail!("not written yet")
}
