use super::suite::Suite;
use anyhow::{Result, bail};

pub fn check(_: &Suite) -> Result<String> {
    bail!("this check is not written yet")
}
