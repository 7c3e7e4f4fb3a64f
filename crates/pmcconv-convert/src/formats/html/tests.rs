//! Tests that decode a page, and hold its samples against a tally of the profile.

use super::frames::RARE_STACKS;
use super::options::HtmlOptions;
use super::{Request, page, write_page};
use crate::{ExportOptions, NewFrame, NewSample, ProfileBuilder};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::DeflateDecoder;
use pmcconv_model::{
    Account, Amount, Cpu, Detail, DiagnosticKind, Error, Event, EventId, GroupBy, Mode, Process, Profile,
    Thread, View, Weight, tally,
};
use prost::encoding::decode_varint;
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::Read;
use std::time::Duration;

const SECOND: i64 = 1_000_000_000;
const SECONDS: i64 = 30;

fn random_profile() -> Result<Profile, Error> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut builder = ProfileBuilder::new("test");
    let events = [builder.add_event(Event::new("cycles"))?, builder.add_event(Event::new("misses"))?];
    let program = builder.user_file("/bin/program")?;
    let kernel = builder.kernel_file("/boot/kernel/kernel")?;
    let mut frames = Vec::new();
    for name in ["Main", "a;b", "read", "é"] {
        frames.push(builder.frame(NewFrame::new(program, name).line("src/main.c", 7))?);
    }
    for name in ["read", "cpu_idle"] {
        frames.push(builder.frame(NewFrame::new(kernel, name))?);
    }
    let mut threads = Vec::new();
    for (pid, name) in (1..).zip(["one", "two", "one"]) {
        let process = builder.add_process(Process::new(pid, Some(name.into())))?;
        threads.push(builder.add_thread(Thread::new(process, None, None))?);
    }
    for _ in 0..5000 {
        let sample = NewSample::of(events[random.usize(..events.len())])
            .thread(threads[random.usize(..threads.len())])
            .cpu(Cpu(random.u16(..2)))
            .count(random.u64(1..3))
            .period(random.u64(1..3))
            .time(Duration::from_nanos(random.i64(0..SECONDS * SECOND) as u64));
        let stack = (0..random.usize(1..7)).map(|_| frames[random.usize(..frames.len())]);
        builder.add_sample(sample, stack)?;
    }
    Ok(builder.finish())
}

fn both_events() -> View {
    let mut view = View::default();
    view.events = vec![EventId(0), EventId(1)];
    view
}

struct Written {
    html: String,
    account: Account,
}

fn write(profile: &Profile, view: &View, max_size: usize) -> Result<Written, Error> {
    let html = HtmlOptions { max_size: max_size as u64, ..HtmlOptions::default() };
    let request = Request { profile, view, options: &ExportOptions::default(), html, comparison: None };
    let mut bytes = Vec::new();
    let account = write_page(&request, &mut bytes)?;
    assert!(bytes.len() <= max_size);
    Ok(Written { html: String::from_utf8(bytes).unwrap(), account })
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    event: usize,
    labels: Vec<String>,
}

type Totals = BTreeMap<Key, Amount>;

struct DecodedEntry {
    key: Key,
    /// The time at which its bin begins.
    time: i64,
    cpu: i64,
    flags: u64,
    amount: Amount,
}

impl Written {
    fn section(&self, name: &str) -> Vec<u8> {
        let (_, rest) = self.html.split_once(&format!("id=\"data-{name}\">")).unwrap();
        let deflated = BASE64_STANDARD.decode(rest.split_once('<').unwrap().0).unwrap();
        let mut bytes = Vec::new();
        DeflateDecoder::new(&deflated[..]).read_to_end(&mut bytes).unwrap();
        bytes
    }

    fn numbers(&self, name: &str) -> Vec<usize> {
        let bytes = self.section(name);
        let mut rest = &bytes[..];
        let mut numbers = Vec::new();
        while !rest.is_empty() {
            numbers.push(decode_varint(&mut rest).unwrap() as usize);
        }
        numbers
    }

    fn lines(&self, name: &str) -> Vec<String> {
        String::from_utf8(self.section(name)).unwrap().lines().map(String::from).collect()
    }

    fn meta(&self) -> Value {
        serde_json::from_slice(&self.section("meta")).unwrap()
    }

    /// Returns the labels of each stack, and checks that siblings are in the order of their frames.
    fn stacks(&self) -> Vec<Vec<String>> {
        let labels = self.lines("labels");
        assert!(labels.is_sorted());
        let mut path = Vec::new();
        let mut paths = Vec::new();
        for (pops, frame) in self.numbers("tree-pops").into_iter().zip(self.numbers("tree-frames")) {
            path.truncate(path.len() - pops);
            path.push(frame);
            paths.push(path.clone());
        }
        assert!(paths.is_sorted_by(|a, b| a < b));
        let labels_of = |node: usize| paths[node].iter().map(|&frame| labels[frame].clone()).collect();
        self.numbers("stacks").into_iter().map(labels_of).collect()
    }

    fn entries(&self) -> Vec<DecodedEntry> {
        let meta = self.meta();
        let axis = |key: &str| meta["time"][key].as_i64().unwrap();
        let stacks = self.stacks();
        let mut cells = self.numbers("cells").into_iter();
        let mut gaps = self.numbers("entry-stacks").into_iter();
        let mut counts = self.numbers("entry-counts").into_iter();
        let mut weights = self.numbers("entry-weights").into_iter();
        let mut entries = Vec::new();
        for bin in 0..axis("binCount") {
            let mut track = 0;
            for _ in 0..cells.next().unwrap() {
                track += cells.next().unwrap();
                let of_track = |key: &str| meta["tracks"][key][track].as_i64().unwrap();
                let mut stack = 0;
                for _ in 0..cells.next().unwrap() {
                    stack += gaps.next().unwrap();
                    let samples = counts.next().unwrap();
                    let weight = weights.next().unwrap_or(samples);
                    entries.push(DecodedEntry {
                        key: Key { event: of_track("event") as usize, labels: stacks[stack].clone() },
                        time: (axis("firstBin") + bin) * axis("step"),
                        cpu: of_track("cpu"),
                        flags: of_track("flags") as u64,
                        amount: Amount { samples: samples as u64, weight: weight as u64 },
                    });
                }
            }
        }
        assert_eq!(cells.len() + gaps.len() + counts.len() + weights.len(), 0);
        entries
    }

    fn totals(&self, keeps: impl Fn(&DecodedEntry) -> bool) -> Totals {
        let mut totals = Totals::new();
        for entry in self.entries().into_iter().filter(keeps) {
            *totals.entry(entry.key).or_default() += entry.amount;
        }
        totals
    }

    /// Returns what was coarsened, and checks that the page and the account say the same.
    fn coarsened(&self) -> Vec<&str> {
        let told = self.account.diagnostics.iter().filter(|told| told.kind == DiagnosticKind::Coarsened);
        let messages: Vec<_> = told.map(|told| told.message.as_str()).collect();
        assert_eq!(self.meta()["coarsened"], Value::from(messages.clone()));
        messages
    }
}

fn tallied(profile: &Profile, view: &View) -> Totals {
    let stacks = tally(profile, view, Detail::Label).unwrap();
    let mut totals = Totals::new();
    for (row, stack) in stacks.walk(&stacks.rows) {
        let mut labels = stacks.groups[row.group.index()].labels.clone();
        labels.extend(stack.iter().map(|frame| stacks.frames[frame.index()].label.to_string()));
        totals.insert(Key { event: row.event.index(), labels }, row.amount);
    }
    assert!(!totals.is_empty());
    totals
}

#[test]
fn stacks_equal_a_tally_with_groups_weights_and_lines() {
    let profile = random_profile().unwrap();
    let mut view = both_events();
    view.group_by = vec![GroupBy::Process, GroupBy::Cpu];
    view.weight = Weight::Events;
    view.naming.lines = true;
    let written = write(&profile, &view, usize::MAX).unwrap();
    assert_eq!(written.totals(|_| true), tallied(&profile, &view));
    assert!(written.coarsened().is_empty());

    let frame = written.lines("labels").iter().position(|label| label == "a:b (main.c:7)").unwrap();
    assert_eq!(written.lines("names")[frame], "a;b");
}

#[test]
fn bins_and_tracks_select_what_the_filters_do() {
    let profile = random_profile().unwrap();
    let mut view = both_events();
    // This hides the kernel's `read` where the program's calls it, yet the sample is still the kernel's.
    view.collapse_recursion = true;
    let written = write(&profile, &view, usize::MAX).unwrap();
    let time = 2 * SECOND..25 * SECOND;
    view.filter.time = Some(time.clone());
    view.filter.cpus.insert(Cpu(1));
    view.filter.mode = Some(Mode::Kernel);
    view.filter.no_idle = true;
    let selected = written.totals(|entry| time.contains(&entry.time) && entry.cpu == 1 && entry.flags == 1);
    assert_eq!(selected, tallied(&profile, &view));
}

#[test]
fn bins_are_widened_before_any_stack_is_merged() {
    let profile = random_profile().unwrap();
    let view = both_events();
    let whole = write(&profile, &view, usize::MAX).unwrap();
    let written = write(&profile, &view, whole.html.len() - 1).unwrap();
    assert_eq!(written.totals(|_| true), tallied(&profile, &view));
    assert!(matches!(written.coarsened()[..], [only] if only.contains("widened from 20 ms to 50 ms")));
}

#[test]
fn merging_rare_stacks_keeps_the_total_of_every_frame_that_remains() {
    let profile = random_profile().unwrap();
    let view = both_events();
    let written = write(&profile, &view, page::overhead() + 6000).unwrap();
    assert!(written.coarsened().last().unwrap().contains(RARE_STACKS));

    let total_under = |totals: &Totals, event: usize, callers: &[String]| {
        let under = totals.iter().filter(|(key, _)| key.event == event && key.labels.starts_with(callers));
        under.map(|(_, amount)| amount.samples).sum::<u64>()
    };
    let merged = written.totals(|_| true);
    let whole = tallied(&profile, &view);
    assert!(merged.len() < whole.len());
    assert!(merged.keys().any(|key| key.labels.len() > 2));
    // The program and the kernel both have a `read`, and only one of the two may remain.
    let is_exact = |label: &&String| *label != RARE_STACKS && *label != "read";
    for Key { event, labels } in merged.keys() {
        let callers = &labels[..labels.iter().take_while(is_exact).count()];
        assert_eq!(
            total_under(&merged, *event, callers),
            total_under(&whole, *event, callers),
            "{callers:?}"
        );
    }
}

#[test]
fn a_size_that_cannot_be_met_is_an_error() {
    let error = write(&random_profile().unwrap(), &both_events(), 1000).err().unwrap();
    assert!(error.to_string().starts_with("the page cannot be kept to 1000 bytes: it needs "), "{error}");
}

#[test]
fn the_number_of_threads_does_not_change_the_bytes() {
    let profile = random_profile().unwrap();
    let with_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| write(&profile, &both_events(), page::overhead() + 6000).unwrap().html)
    };
    assert!(with_threads(1) == with_threads(3));
}
