//! The flags that choose samples and shape their stacks, the same for every command.

use super::values;
use clap::{Args, ValueEnum};
use pmcconv_model::{Cpu, EventId, GroupBy, Mode, Pattern, Profile, View, Weight};
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::ops::Range;

const STACKS: &str = "Stacks";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum GroupArg {
    Process,
    Pid,
    Thread,
    Tid,
    Cpu,
    Node,
    None,
}

#[derive(Clone, Copy, ValueEnum)]
enum WeightArg {
    Samples,
    Events,
    Latency,
}

#[derive(Args, Clone)]
#[command(
    next_help_heading = "Samples (a PATTERN is a regular expression that may match anywhere in a name)"
)]
pub struct Viewing {
    /// The event to use [default: the first that has samples]
    #[arg(short, long, value_name = "NAME")]
    pub event: Vec<String>,
    /// Keep these processes
    #[arg(long, value_name = "PID", value_delimiter = ',')]
    pid: Vec<i32>,
    /// Keep these threads
    #[arg(long, value_name = "TID", value_delimiter = ',')]
    tid: Vec<u32>,
    /// Keep the processes of this name
    #[arg(long, value_name = "PATTERN")]
    process: Vec<Pattern>,
    /// Keep the threads of this name
    #[arg(long, value_name = "PATTERN")]
    thread: Vec<Pattern>,
    /// Keep these CPUs, such as 0-3,8
    #[arg(long, value_name = "CPUS", value_parser = values::cpus)]
    cpu: Vec<BTreeSet<Cpu>>,
    /// Keep this time since the start, such as 2s..5s, 500ms.. or ..1m
    #[arg(long, value_name = "BEGIN..END", value_parser = values::time_range)]
    time: Option<Range<i64>>,
    /// Keep the samples taken in the kernel
    #[arg(long, conflicts_with = "user_only")]
    kernel_only: bool,
    /// Keep the samples taken in user code
    #[arg(long)]
    user_only: bool,
    /// Drop idle threads, and stacks through the idle loop
    #[arg(long)]
    no_idle: bool,
    /// Keep the stacks through this function
    #[arg(long, value_name = "PATTERN")]
    focus: Vec<Pattern>,
    /// Drop the stacks through this function
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<Pattern>,
    /// Keep the memory accesses to these addresses
    #[arg(long, value_name = "BEGIN..END", value_parser = values::address_range)]
    data_range: Option<Range<u64>>,
    /// What a sample counts for: one, its period, or the cycles that its access waited [default: samples]
    #[arg(long, value_name = "WHAT")]
    weight: Option<WeightArg>,

    /// The levels above each stack [default: process]
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = STACKS)]
    group_by: Vec<GroupArg>,
    /// Put the thread's name after the process
    #[arg(long, help_heading = STACKS)]
    threads: bool,
    /// Keep only the outermost N frames
    #[arg(long, value_name = "N", help_heading = STACKS)]
    max_depth: Option<NonZeroUsize>,
    /// Show a function that calls itself once
    #[arg(long, help_heading = STACKS)]
    collapse_recursion: bool,
    /// Give inlined functions no frames
    #[arg(long, help_heading = STACKS)]
    no_inline: bool,
    /// Leave C++ and Rust names mangled
    #[arg(long, help_heading = STACKS)]
    no_demangle: bool,
    /// Keep C++ parameter lists
    #[arg(long, help_heading = STACKS, conflicts_with = "no_demangle")]
    parameters: bool,
    /// Put file:line in names
    #[arg(long, help_heading = STACKS)]
    lines: bool,
    #[arg(long, help_heading = STACKS, help = "Show libc.so.7+0x1a2b in place of [libc.so.7]")]
    addresses: bool,
    #[arg(long, help_heading = STACKS, help = "Mark kernel and inlined frames with _[k] and _[i] in folded stacks")]
    annotate: bool,
}

impl Viewing {
    pub fn check(&self) -> anyhow::Result<()> {
        match self.group_by.contains(&GroupArg::None) && self.group_by.len() > 1 {
            true => Err(crate::usage("--group-by none stands alone")),
            false => Ok(()),
        }
    }

    /// Whether any sample can be left out.
    pub fn filters(&self) -> bool {
        let lists = self.pid.len() + self.tid.len() + self.process.len() + self.thread.len() + self.cpu.len();
        let flags =
            [self.time.is_some(), self.data_range.is_some(), self.kernel_only, self.user_only, self.no_idle];
        lists + self.focus.len() + self.ignore.len() > 0 || flags.contains(&true)
    }

    /// A ratio of events is one of their periods too, unless another weight was asked for.
    pub fn weighed_by_events(&self) -> Self {
        Self { weight: self.weight.or(Some(WeightArg::Events)), ..self.clone() }
    }

    pub fn view(&self, profile: &Profile, events: Vec<EventId>) -> View {
        let mut view = View::default();
        (view.events, view.max_depth, view.collapse_recursion) =
            (events, self.max_depth, self.collapse_recursion);
        view.group_by = self.groups(profile);
        view.weight = match self.weight {
            None | Some(WeightArg::Samples) => Weight::Samples,
            Some(WeightArg::Events) => Weight::Events,
            Some(WeightArg::Latency) => Weight::Latency,
        };
        let filter = &mut view.filter;
        (filter.pids, filter.tids) = (self.pid.clone(), self.tid.clone());
        (filter.processes, filter.threads) = (self.process.clone(), self.thread.clone());
        (filter.focus, filter.ignore) = (self.focus.clone(), self.ignore.clone());
        (filter.time, filter.data, filter.no_idle) =
            (self.time.clone(), self.data_range.clone(), self.no_idle);
        filter.cpus = self.cpu.iter().flatten().copied().collect();
        filter.mode = self.kernel_only.then_some(Mode::Kernel).or(self.user_only.then_some(Mode::User));
        let naming = &mut view.naming;
        (naming.inline, naming.demangle, naming.parameters) =
            (!self.no_inline, !self.no_demangle, self.parameters);
        (naming.lines, naming.addresses, naming.annotate) = (self.lines, self.addresses, self.annotate);
        view
    }

    fn groups(&self, profile: &Profile) -> Vec<GroupBy> {
        let given = self.group_by.iter().filter_map(|group| match group {
            GroupArg::Process => Some(GroupBy::Process),
            GroupArg::Pid => Some(GroupBy::Pid),
            GroupArg::Thread => Some(GroupBy::Thread),
            GroupArg::Tid => Some(GroupBy::Tid),
            GroupArg::Cpu => Some(GroupBy::Cpu),
            GroupArg::Node => Some(GroupBy::Node),
            GroupArg::None => None,
        });
        let usual = (self.group_by.is_empty() && profile.holds.processes).then_some(GroupBy::Process);
        let mut groups: Vec<_> = given.chain(usual).collect();
        if self.threads && !groups.contains(&GroupBy::Thread) {
            let process = groups.iter().rposition(|group| matches!(group, GroupBy::Process | GroupBy::Pid));
            groups.insert(process.map_or(groups.len(), |process| process + 1), GroupBy::Thread);
        }
        groups
    }
}
