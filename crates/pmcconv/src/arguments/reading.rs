//! The arguments that say how to read an input.

use super::{Arguments, spelling};
use pmcconv_convert::{ImportOptions, RawPc};
use pmcconv_model::Cpu;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) fn reading(options: &ImportOptions) -> Arguments {
    let search = options.finder.search();
    let mut arguments = Arguments::default();
    arguments.each("--root", search.roots.iter().map(|folder| folder.display()));
    arguments.each("--kernel-dir", search.kernel_dir.iter().map(|folder| folder.display()));
    arguments.each("--debug-dir", search.debug_dirs.iter().map(|folder| folder.display()));
    arguments.each("--from", options.format.map(|format| format.name()));
    arguments.each("--word-size", options.word_size.map(|size| size.bytes()));
    arguments.each("--clock-hz", options.clock_hz);
    arguments.each("--period", options.period);
    arguments.each("--event-name", options.event_names.iter().map(|(id, name)| format!("{id:#x}={name}")));
    if !options.nodes.is_empty() {
        arguments.each("--nodes", [nodes(&options.nodes)]);
    }
    arguments.switch("--graft", options.graft.is_some());
    add_raw_pc(&mut arguments, &options.raw_pc);
    arguments
}

/// Returns a list such as `0-15:16-31`.
fn nodes(node_of_cpu: &BTreeMap<Cpu, u32>) -> String {
    let mut cpus_by_node = BTreeMap::<u32, BTreeSet<Cpu>>::new();
    for (&cpu, &node) in node_of_cpu {
        cpus_by_node.entry(node).or_default().insert(cpu);
    }
    cpus_by_node.values().map(spelling::cpus).collect::<Vec<_>>().join(":")
}

fn add_raw_pc(arguments: &mut Arguments, raw: &RawPc) {
    let images = raw.images.iter().map(|(path, address)| match address {
        Some(address) => format!("{}@{address:#x}", path.display()),
        None => path.display().to_string(),
    });
    arguments.each("--image", images);
    arguments.each("--byte-order", raw.byte_order.map(spelling::byte_order));
    arguments.switch("--pcinfo", raw.has_pcinfo);
    arguments.each("--range", raw.range.as_ref().map(spelling::address_range));
    arguments.switch("--drop-repeats", raw.drop_repeats);
}
