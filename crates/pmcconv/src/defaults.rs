//! The defaults that the front door and the command share.

use pmcconv_model::{GroupBy, Profile};

/// The levels above each stack, unless others are asked for.
pub(crate) fn default_groups(profile: &Profile) -> Vec<GroupBy> {
    if profile.holds.processes { vec![GroupBy::Process] } else { Vec::new() }
}
