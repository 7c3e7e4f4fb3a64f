//! Assembly functions, which clang describes only as labels.

use super::sections::Bytes;
use crate::named_range::NamedRange;
use gimli::{AttributeValue, UnitRef};

struct Label {
    address: u64,
    name: Vec<u8>,
}

/// A label reaches to the next one, or to the end of the unit's range that holds it.
pub(super) fn named_ranges(unit: UnitRef<'_, Bytes>) -> gimli::Result<Vec<NamedRange>> {
    let labels = assembly_labels(unit)?;
    let mut named = Vec::new();
    if labels.is_empty() {
        return Ok(named);
    }
    let mut ranges = unit.unit_ranges()?;
    while let Some(range) = ranges.next()? {
        // A linker gives address 0 to code that it discards.
        if range.begin == 0 {
            continue;
        }
        let first = labels.partition_point(|label| label.address < range.begin);
        let mut inside = labels[first..].iter().take_while(|label| label.address < range.end).peekable();
        while let Some(label) = inside.next() {
            let end = inside.peek().map_or(range.end, |next| next.address);
            named.push(NamedRange { name: label.name.clone(), addresses: label.address..end });
        }
    }
    Ok(named)
}

/// Returns one label for each address, in order. In other languages a label is only the target of a `goto`.
fn assembly_labels(unit: UnitRef<'_, Bytes>) -> gimli::Result<Vec<Label>> {
    let mut labels = Vec::new();
    let mut entries = unit.entries();
    let language = entries.next_dfs()?.and_then(|root| root.attr_value(gimli::DW_AT_language));
    // Assemblers give this language on every architecture.
    if !matches!(language, Some(AttributeValue::Language(gimli::DW_LANG_Mips_Assembler))) {
        return Ok(labels);
    }
    while let Some(entry) = entries.next_dfs()? {
        if entry.tag() == gimli::DW_TAG_label
            && let Some(name) = entry.attr_value(gimli::DW_AT_name)
            && let Some(low_pc) = entry.attr_value(gimli::DW_AT_low_pc)
            && let Some(address) = unit.attr_address(low_pc)?
        {
            labels.push(Label { address, name: unit.attr_string(name)?.to_vec() });
        }
    }
    // As among symbols, the alias with the fewest leading underscores is preferred, and then the shortest.
    labels.sort_by_key(|label| (label.address, leading_underscores(&label.name), label.name.len()));
    labels.dedup_by_key(|label| label.address);
    Ok(labels)
}

fn leading_underscores(name: &[u8]) -> usize {
    name.iter().take_while(|&&byte| byte == b'_').count()
}
