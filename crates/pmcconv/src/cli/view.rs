//! The flags that choose samples and shape their stacks, the same for every command.

use super::flag::{Flag, given};
use super::usage::usage;
use super::values;
use crate::arguments::{self, Argument};
use crate::defaults::default_groups;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use pmcconv_model::{
    Cpu, Diagnostic, DiagnosticKind, EventId, Filter, GroupBy, Mode, Naming, Pattern, Profile, View, Weight,
};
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
pub struct ViewArgs {
    /// The event to use [default: the first that has samples]
    #[arg(short, long, value_name = "NAME")]
    pub event: Vec<String>,
    /// Keep these processes
    #[arg(long, value_name = "PID", value_delimiter = ',', value_parser = values::whole::<i32>)]
    pid: Vec<i32>,
    /// Keep these threads
    #[arg(long, value_name = "TID", value_delimiter = ',', value_parser = values::whole::<u32>)]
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
    /// Keep the samples taken in this module, library or program, such as if_ix.ko
    #[arg(long, value_name = "FILE", value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    in_file: Vec<String>,
    /// Keep the stacks through this function, and start them there
    #[arg(long, value_name = "PATTERN")]
    show_from: Vec<Pattern>,
    /// Take this function out of the stacks, and give its samples to its caller
    #[arg(long, value_name = "PATTERN")]
    hide: Vec<Pattern>,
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
    #[arg(long, value_name = "N", value_parser = values::above_zero::<NonZeroUsize>, help_heading = STACKS)]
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

impl GroupArg {
    fn level(self) -> Option<GroupBy> {
        match self {
            Self::Process => Some(GroupBy::Process),
            Self::Pid => Some(GroupBy::Pid),
            Self::Thread => Some(GroupBy::Thread),
            Self::Tid => Some(GroupBy::Tid),
            Self::Cpu => Some(GroupBy::Cpu),
            Self::Node => Some(GroupBy::Node),
            Self::None => None,
        }
    }
}

impl ViewArgs {
    pub fn check(&self) -> anyhow::Result<()> {
        if self.group_by.contains(&GroupArg::None) && self.group_by.len() > 1 {
            return Err(usage("--group-by none stands alone"));
        }
        Ok(())
    }

    /// Whether any sample or function can be left out.
    pub fn has_filters(&self) -> bool {
        !self.filter_flags().is_empty()
    }

    /// Returns the filters as a command line spells them, such as `--cpu 0-3`.
    pub fn filter_flags(&self) -> Vec<String> {
        let spell = |Argument { flag, value }| match value {
            Some(value) => format!("{flag} {}", shell_word(&value)),
            None => flag.to_owned(),
        };
        arguments::view::filters(&self.filter()).0.into_iter().map(spell).collect()
    }

    /// Returns the flags that choose events or samples, but for `--time`, which applies to counters too.
    pub fn sample_choices(&self) -> Vec<String> {
        let events = self.event.iter().map(|name| format!("--event {}", shell_word(name)));
        let choices = Self { time: None, hide: Vec::new(), ..self.clone() };
        events.chain(choices.filter_flags()).collect()
    }

    /// Whether the names of frames decide which samples are kept.
    pub fn filters_by_function(&self) -> bool {
        self.filter().chooses_by_function()
    }

    /// Whether this level was asked for.
    pub fn groups_by(&self, level: GroupBy) -> bool {
        let is_listed = self.group_by.iter().any(|group| group.level() == Some(level));
        is_listed || (self.threads && level == GroupBy::Thread)
    }

    /// Returns the flags that were given to weigh samples or shape stacks.
    pub fn given(&self) -> Vec<Flag> {
        let has_weight = !matches!(self.weight, None | Some(WeightArg::Samples));
        given([
            has_weight.then_some(Flag::Weight),
            (!self.group_by.is_empty()).then_some(Flag::GroupBy),
            self.threads.then_some(Flag::Threads),
            (!self.show_from.is_empty()).then_some(Flag::ShowFrom),
            (!self.hide.is_empty()).then_some(Flag::Hide),
            self.max_depth.is_some().then_some(Flag::MaxDepth),
            self.collapse_recursion.then_some(Flag::CollapseRecursion),
            self.no_inline.then_some(Flag::NoInline),
            self.no_demangle.then_some(Flag::NoDemangle),
            self.parameters.then_some(Flag::Parameters),
            self.lines.then_some(Flag::Lines),
            self.addresses.then_some(Flag::Addresses),
            self.annotate.then_some(Flag::Annotate),
        ])
    }

    /// Whether the weight of [`Self::view`] already allows for what a diagnostic says.
    pub fn allows_for(&self, diagnostic: &Diagnostic) -> bool {
        matches!(self.weight, Some(WeightArg::Events)) && is_about_periods(diagnostic)
    }

    /// Whether the weight of [`Self::ratio_view`] already allows for what a diagnostic says.
    pub fn ratio_allows_for(&self, diagnostic: &Diagnostic) -> bool {
        matches!(self.weight, None | Some(WeightArg::Events)) && is_about_periods(diagnostic)
    }

    pub fn view(&self, profile: &Profile, events: Vec<EventId>) -> View {
        let mut view = View::default();
        view.events = events;
        view.filter = self.filter();
        view.naming = self.naming();
        view.group_by = self.groups(profile);
        view.max_depth = self.max_depth;
        view.collapse_recursion = self.collapse_recursion;
        view.weight = match self.weight {
            None | Some(WeightArg::Samples) => Weight::Samples,
            Some(WeightArg::Events) => Weight::Events,
            Some(WeightArg::Latency) => Weight::Latency,
        };
        view
    }

    /// A ratio of events is one of their periods too, unless another weight was asked for.
    pub fn ratio_view(&self, profile: &Profile, events: Vec<EventId>) -> View {
        let mut view = self.view(profile, events);
        if self.weight.is_none() {
            view.weight = Weight::Events;
        }
        view
    }

    fn filter(&self) -> Filter {
        let mut filter = Filter::default();
        filter.pids = self.pid.clone();
        filter.tids = self.tid.clone();
        filter.processes = self.process.clone();
        filter.threads = self.thread.clone();
        filter.cpus = self.cpu.iter().flatten().copied().collect();
        filter.time = self.time.clone();
        filter.data = self.data_range.clone();
        filter.no_idle = self.no_idle;
        filter.focus = self.focus.clone();
        filter.ignore = self.ignore.clone();
        filter.files = self.in_file.clone();
        filter.show_from = self.show_from.clone();
        filter.hide = self.hide.clone();
        if self.kernel_only {
            filter.mode = Some(Mode::Kernel);
        } else if self.user_only {
            filter.mode = Some(Mode::User);
        }
        filter
    }

    pub(super) fn naming(&self) -> Naming {
        let mut naming = Naming::default();
        naming.inline = !self.no_inline;
        naming.demangle = !self.no_demangle;
        naming.parameters = self.parameters;
        naming.lines = self.lines;
        naming.addresses = self.addresses;
        naming.annotate = self.annotate;
        naming
    }

    fn groups(&self, profile: &Profile) -> Vec<GroupBy> {
        let mut groups = if self.group_by.is_empty() {
            default_groups(profile)
        } else {
            self.group_by.iter().filter_map(|group| group.level()).collect()
        };
        if self.threads && !groups.contains(&GroupBy::Thread) {
            let process = groups.iter().rposition(|group| matches!(group, GroupBy::Process | GroupBy::Pid));
            let after_process = process.map_or(groups.len(), |process| process + 1);
            groups.insert(after_process, GroupBy::Thread);
        }
        groups
    }
}

fn is_about_periods(diagnostic: &Diagnostic) -> bool {
    matches!(diagnostic.kind, DiagnosticKind::VaryingPeriods | DiagnosticKind::MixedPeriods)
}

/// Quotes a word, unless a shell would leave it as it is.
pub(super) fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-.,:/+=@%".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
