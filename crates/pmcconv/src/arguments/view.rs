//! The arguments that choose samples and shape their stacks.

use super::{Arguments, spelling};
use crate::defaults::default_groups;
use pmcconv_model::{Filter, GroupBy, Mode, Pattern, Profile, View, Weight};

pub(crate) fn filters(filter: &Filter) -> Arguments {
    let mut arguments = Arguments::default();
    arguments.list("--pid", &filter.pids);
    arguments.list("--tid", &filter.tids);
    arguments.each("--process", filter.processes.iter().map(Pattern::text));
    arguments.each("--thread", filter.threads.iter().map(Pattern::text));
    if !filter.cpus.is_empty() {
        arguments.each("--cpu", [spelling::cpus(&filter.cpus)]);
    }
    arguments.each("--time", filter.time.as_ref().map(spelling::time_range));
    arguments.switch("--kernel-only", filter.mode == Some(Mode::Kernel));
    arguments.switch("--user-only", filter.mode == Some(Mode::User));
    arguments.switch("--no-idle", filter.no_idle);
    arguments.each("--focus", filter.focus.iter().map(Pattern::text));
    arguments.each("--ignore", filter.ignore.iter().map(Pattern::text));
    arguments.each("--in-file", &filter.files);
    arguments.each("--show-from", filter.show_from.iter().map(Pattern::text));
    arguments.each("--hide", filter.hide.iter().map(Pattern::text));
    arguments.each("--data-range", filter.data.as_ref().map(spelling::address_range));
    arguments
}

/// Returns the arguments that weigh samples and shape stacks, where `view` differs from the default.
pub(super) fn stacks(profile: &Profile, view: &View) -> Arguments {
    let mut arguments = Arguments::default();
    arguments.each("--weight", weight_name(view.weight));
    if view.group_by != default_groups(profile) {
        let levels: Vec<_> = view.group_by.iter().copied().filter_map(level_name).collect();
        arguments.list("--group-by", if levels.is_empty() { &["none"] } else { &levels[..] });
    }
    arguments.each("--max-depth", view.max_depth);
    arguments.switch("--collapse-recursion", view.collapse_recursion);
    arguments.switch("--no-inline", !view.naming.inline);
    arguments.switch("--no-demangle", !view.naming.demangle);
    arguments.switch("--parameters", view.naming.parameters);
    arguments.switch("--lines", view.naming.lines);
    arguments.switch("--addresses", view.naming.addresses);
    arguments.switch("--annotate", view.naming.annotate);
    arguments
}

/// The default weight needs no name.
fn weight_name(weight: Weight) -> Option<&'static str> {
    match weight {
        Weight::Events => Some("events"),
        Weight::Latency => Some("latency"),
        _ => None,
    }
}

fn level_name(level: GroupBy) -> Option<&'static str> {
    match level {
        GroupBy::Process => Some("process"),
        GroupBy::Pid => Some("pid"),
        GroupBy::Thread => Some("thread"),
        GroupBy::Tid => Some("tid"),
        GroupBy::Cpu => Some("cpu"),
        GroupBy::Node => Some("node"),
        _ => None,
    }
}
