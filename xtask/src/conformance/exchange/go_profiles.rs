//! Go's own profiles against `go tool pprof`.

pub fn check(_: &crate::conformance::suite::Suite) -> anyhow::Result<String> {
    anyhow::bail!("not written yet")
}
