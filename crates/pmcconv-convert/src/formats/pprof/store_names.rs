//! Names of sample types that Parca and Pyroscope allow.
//!
//! Both stores join a type and its unit with colons into the name of a metric, so only letters, digits and
//! underscores are safe.

use super::columns::TypeNames;
use foldhash::HashSet;

/// Returns allowed names for each event's types. No two types get the same name.
pub(super) fn allowed_names(events: &[TypeNames]) -> Vec<TypeNames> {
    let mut renamed: Vec<_> = events
        .iter()
        .map(|names| TypeNames { count: allowed(&names.count), weight_unit: allowed(&names.weight_unit) })
        .collect();
    // An event whose own name is allowed has the first claim to it.
    let mut order: Vec<_> = (0..events.len()).collect();
    order.sort_by_key(|&index| renamed[index].count != events[index].count);

    let mut taken = HashSet::default();
    for index in order {
        let names = &mut renamed[index];
        let unnumbered = names.count.clone();
        let mut number = 1;
        while taken.contains(&names.count) || taken.contains(&names.weight()) {
            number += 1;
            names.count = format!("{unnumbered}_{number}");
        }
        taken.extend([names.count.clone(), names.weight()]);
    }
    renamed
}

fn allowed(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name }
}
