//! The call tree against the plain way of building one: a map from each prefix of a path to its weight.

use super::{CallChart, CallLabel, CallTree, CallTreeOptions};
use crate::{
    Detail, Event, EventId, FrameId, GroupBy, Location, Process, ProcessId, Profile, Row, Sample, Stacks,
    Stored, Thread, ThreadId, View, tally,
};
use fastrand::Rng;
use std::collections::BTreeMap;

const SEEDS: u64 = 100;
const PROCESSES: u32 = 3;

/// The labels from a root to a node.
type Path = Vec<String>;

/// A node, in a form that is easy to make the plain way.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    start: u64,
    path: Path,
    width: u64,
}

/// The distinct stacks of a small random profile, and how to build their tree.
struct Case {
    profile: Profile,
    view: View,
    stacks: Stacks,
    options: CallTreeOptions,
}

impl Case {
    fn random(rng: &mut Rng) -> Self {
        let profile = random_profile(rng);
        let mut view = View { events: vec![EventId(0)], ..View::default() };
        view.naming.addresses = true;
        view.group_by = [GroupBy::Process, GroupBy::Pid][..rng.usize(0..=2)].to_vec();
        let stacks = tally(&profile, &view, Detail::Kind).unwrap();
        let min_share = rng.choice([0.0, 0.01, 0.05, 0.2]).unwrap();
        Self {
            profile,
            view,
            stacks,
            options: CallTreeOptions { reverse: rng.bool(), min_share, max_nodes: None },
        }
    }

    fn frame_name(&self, frame: FrameId) -> String {
        self.stacks.frames[frame.index()].label.to_string()
    }

    fn prefixes(&self, row: &Row) -> Vec<Path> {
        let mut path = self.stacks.groups[row.group.index()].labels.clone();
        path.extend(self.stacks.stack(row).iter().map(|&frame| self.frame_name(frame)));
        if self.options.reverse {
            path.reverse();
        }
        (1..=path.len()).map(|len| path[..len].to_vec()).collect()
    }

    fn total(&self) -> u64 {
        self.stacks.rows.iter().map(|row| row.amount.weight).sum()
    }

    fn is_wide_enough(&self, width: u64) -> bool {
        width as f64 >= self.total() as f64 * self.options.min_share
    }

    fn plain_widths(&self) -> BTreeMap<Path, u64> {
        let mut widths = BTreeMap::new();
        for row in &self.stacks.rows {
            for prefix in self.prefixes(row) {
                *widths.entry(prefix).or_default() += row.amount.weight;
            }
        }
        widths.retain(|_, width| self.is_wide_enough(*width));
        widths
    }

    fn spans(&self, tree: &CallTree) -> Vec<Span> {
        let mut path = Path::new();
        let mut spans = Vec::new();
        for node in tree.nodes() {
            path.truncate(node.depth as usize);
            path.push(match tree.label(node) {
                CallLabel::Frame(frame) => self.frame_name(frame),
                CallLabel::Group(label) => label.into(),
            });
            spans.push(Span { start: node.start, path: path.clone(), width: node.value.width });
        }
        spans
    }

    #[track_caller]
    fn assert_one_node_for_each_prefix(&self, tree: &CallTree) {
        let mut widths: Vec<_> = self.spans(tree).into_iter().map(|span| (span.path, span.width)).collect();
        widths.sort();
        assert_eq!(widths, Vec::from_iter(self.plain_widths()));
        assert_eq!(tree.total().width, self.total());
    }
}

/// Few names and addresses make for many shared prefixes.
fn random_profile(rng: &mut Rng) -> Profile {
    let mut profile = Profile::new("test");
    profile.holds.processes = true;
    for index in 0..PROCESSES {
        let name = rng.choice(["sh", "cc"]).map(Into::into);
        profile.processes.push(Process::new(index as i32, name));
        profile.threads.push(Thread::new(ProcessId(index), None, None));
    }
    let mut event = Event::new("cycles");
    let mut source = Stored::default();
    for _ in 0..rng.usize(1..60) {
        let mut sample = Sample::new(EventId(0), ThreadId(rng.u32(..PROCESSES)), 0);
        sample.count = rng.u64(1..20);
        event.samples += sample.count;
        let depth = rng.usize(1..6);
        source.push(sample, (0..depth).map(|_| Location::unmapped(rng.u64(1..=3))));
    }
    profile.events.push(event);
    profile.source = Box::new(source);
    profile
}

#[test]
fn a_tree_has_one_node_for_each_prefix_that_is_wide_enough() {
    for seed in 0..SEEDS {
        let case = Case::random(&mut Rng::with_seed(seed));
        case.assert_one_node_for_each_prefix(&CallTree::new(&case.stacks, case.options));
    }
}

#[test]
fn packed_siblings_stand_side_by_side_from_the_left_edge_of_their_parent() {
    for seed in 0..SEEDS {
        let case = Case::random(&mut Rng::with_seed(seed));
        let mut tree = CallTree::new(&case.stacks, case.options);
        tree.pack_widest_first();
        case.assert_one_node_for_each_prefix(&tree);

        let spans = case.spans(&tree);
        for (index, span) in spans.iter().enumerate() {
            let (_, parent_path) = span.path.split_last().unwrap();
            let parent = spans.iter().find(|other| other.path == parent_path);
            let is_sibling =
                |other: &&Span| other.path.len() == span.path.len() && other.path.starts_with(parent_path);
            match spans[..index].iter().rfind(is_sibling) {
                Some(left) => {
                    assert_eq!(span.start, left.start + left.width, "seed {seed}");
                    assert!(span.width <= left.width, "seed {seed}");
                }
                None => assert_eq!(span.start, parent.map_or(0, |parent| parent.start), "seed {seed}"),
            }
        }
    }
}

#[test]
fn a_chart_merges_only_the_neighbours_in_a_group() {
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let case = Case::random(&mut rng);
        let mut samples = case.stacks.rows.clone();
        rng.shuffle(&mut samples);
        let mut chart = CallChart::new(&case.profile, &case.view.group_by, case.options);
        for row in &samples {
            let thread = case.stacks.groups[row.group.index()].thread;
            chart.add(thread, None, case.stacks.stack(row), row.amount.weight);
        }
        assert_eq!(case.spans(&chart.finish()), plain_chart(&case, &samples), "seed {seed}");
    }
}

fn plain_chart(case: &Case, samples: &[Row]) -> Vec<Span> {
    let mut by_group = samples.to_vec();
    by_group.sort_by_key(|row| samples.iter().position(|first| first.group == row.group));
    let mut spans: Vec<Span> = Vec::new();
    let mut start = 0;
    for group in by_group.chunk_by(|a, b| a.group == b.group) {
        let first_span = spans.len();
        for row in group {
            let width = row.amount.weight;
            for path in case.prefixes(row) {
                let continues = |span: &&mut Span| span.path == path && span.start + span.width == start;
                match spans[first_span..].iter_mut().find(continues) {
                    Some(span) => span.width += width,
                    None => spans.push(Span { start, path, width }),
                }
            }
            start += width;
        }
    }
    spans.retain(|span| case.is_wide_enough(span.width));
    spans
}

#[test]
fn a_limit_on_nodes_gives_what_pruning_the_whole_tree_gives() {
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let case = Case::random(&mut rng);
        let max_nodes = rng.usize(..20);
        let mut pruned = CallTree::new(&case.stacks, case.options);
        pruned.keep_widest(max_nodes);
        let limited =
            CallTree::new(&case.stacks, CallTreeOptions { max_nodes: Some(max_nodes), ..case.options });
        assert!(limited.nodes().len() <= max_nodes);
        assert_eq!(case.spans(&limited), case.spans(&pruned), "seed {seed}");
        assert_eq!(limited.total(), pruned.total());
    }
}
