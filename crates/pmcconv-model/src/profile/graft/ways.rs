//! Finding the ways by which a profile reaches the outermost frames of its cut stacks.
//!
//! A *witness* is a stack that holds the outermost frames of a cut one, and its frames above those are a
//! *way*. The witnesses that match the most frames decide. So do those that end while they still match,
//! since nothing shows that they would have gone on differently. A witness may itself be cut, and its own
//! witnesses then continue the way.
//!
//! The cut stacks form a trie, down which every stack is walked from each of its frames.

use super::functions::FrameKey;
use super::recursion::Recursion;
use super::survey::DistinctStack;
use crate::profile::location::Location;
use foldhash::{HashMap, HashSet};

/// A witness must match at least this many frames, which are the cut stack's *anchor*.
const ANCHOR_LEN: usize = 3;
/// No recorder cuts stacks shorter than this by default.
const SHALLOWEST_CUT: usize = 4;
/// A longer way is given up, which also ends a circle of cut witnesses.
const MOST_LOST_CALLERS: usize = 1024;
const TRIE_ROOT: usize = 0;

/// What the profile shows of a stack's callers.
#[derive(PartialEq, Eq)]
pub(super) enum Finding {
    /// The stack was not cut.
    Whole,
    /// These are its lost callers, innermost first.
    Callers(Vec<Location>),
    /// There is no way, or several, or a recursive one.
    Unclear,
    /// The anchor or the way has a frame without a name.
    Unnamed,
}

/// The outermost `len` frames of the stack with the index `witness`.
#[derive(Clone, Copy)]
struct Way {
    witness: usize,
    len: usize,
}

/// What some witnesses show.
#[derive(Clone, Copy, Default)]
enum Evidence {
    #[default]
    None,
    One(Way),
    Several,
}

/// The outermost frames of some cut stacks.
#[derive(Clone, Copy, Default)]
struct Node {
    parent: usize,
    /// The evidence of all witnesses that match these frames.
    matching: Evidence,
    /// The evidence of those whose leaf is the last of these frames.
    ending: Evidence,
}

pub(super) struct Ways<'a> {
    stacks: &'a [DistinctStack],
    depth: usize,
    /// The frames that have a caller in some stack.
    callees: HashSet<FrameKey>,
    recursion: Recursion<'a>,
    /// A node comes after its parent.
    nodes: Vec<Node>,
    children: HashMap<(usize, FrameKey), usize>,
}

impl<'a> Ways<'a> {
    pub fn new(stacks: &'a [DistinctStack]) -> Self {
        let mut ways = Self {
            stacks,
            depth: stacks.iter().map(|stack| stack.key.frames.len()).max().unwrap_or_default(),
            callees: stacks.iter().flat_map(|stack| stack.key.frames.iter().skip(1)).copied().collect(),
            recursion: Recursion::among(stacks),
            nodes: vec![Node::default()],
            children: HashMap::default(),
        };
        for stack in 0..stacks.len() {
            if ways.looks_cut(stack) && !ways.recursion.touches(ways.anchor(stack)) {
                ways.add_cut_stack(stack);
            }
        }
        for stack in 0..stacks.len() {
            ways.add_witness(stack);
        }
        ways.pass_evidence_up();
        ways
    }

    /// The greatest depth of any stack, which is where stacks were cut if any were.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Returns what the profile shows of the callers of the stack with this index.
    pub fn find(&self, stack: usize) -> Finding {
        if !self.looks_cut(stack) {
            return Finding::Whole;
        }
        // The path grows outwards from the anchor, so it is innermost first.
        let mut path: Vec<_> = self.anchor(stack).iter().rev().copied().collect();
        let mut callers = Vec::new();
        let mut outermost = stack;
        while self.looks_cut(outermost) {
            if !self.anchor(outermost).iter().all(|frame| frame.is_named) {
                return Finding::Unnamed;
            }
            let Evidence::One(way) = self.evidence_for(outermost) else { return Finding::Unclear };
            let locations = &self.stacks[way.witness].locations;
            callers.extend_from_slice(&locations[locations.len() - way.len..]);
            path.extend(self.frames_on(way).iter().rev());
            if callers.len() > MOST_LOST_CALLERS {
                return Finding::Unclear;
            }
            outermost = way.witness;
        }
        path.reverse();

        let own_program = self.stacks[stack].key.program;
        let is_foreign = |frame: &FrameKey| frame.program.is_some_and(|program| program != own_program);
        if callers.is_empty() {
            Finding::Whole
        } else if !path.iter().all(|frame| frame.is_named) {
            Finding::Unnamed
        } else if self.recursion.touches(&path) || path.iter().any(is_foreign) {
            Finding::Unclear
        } else {
            Finding::Callers(callers)
        }
    }

    /// A stack looks cut if it is as deep as any, and begins with a frame that has callers elsewhere.
    fn looks_cut(&self, stack: usize) -> bool {
        let frames = self.frames(stack);
        self.depth >= SHALLOWEST_CUT && frames.len() == self.depth && self.callees.contains(&frames[0])
    }

    fn frames(&self, stack: usize) -> &'a [FrameKey] {
        &self.stacks[stack].key.frames
    }

    fn anchor(&self, stack: usize) -> &'a [FrameKey] {
        &self.frames(stack)[..ANCHOR_LEN]
    }

    fn frames_on(&self, way: Way) -> &'a [FrameKey] {
        &self.frames(way.witness)[..way.len]
    }

    /// An unnamed frame matches nothing, so the trie ends before it.
    fn add_cut_stack(&mut self, stack: usize) {
        let mut parent = TRIE_ROOT;
        for &frame in self.frames(stack).iter().take_while(|frame| frame.is_named) {
            parent = *self.children.entry((parent, frame)).or_insert_with(|| {
                self.nodes.push(Node { parent, ..Node::default() });
                self.nodes.len() - 1
            });
        }
    }

    /// Returns the trie's node for each of `frames`, for as long as there is one.
    fn walk(&self, frames: &[FrameKey]) -> impl Iterator<Item = usize> {
        frames.iter().scan(TRIE_ROOT, |node, &frame| {
            *node = *self.children.get(&(*node, frame))?;
            Some(*node)
        })
    }

    /// Notes each of a stack's ways at the deepest node that the frames below it match.
    fn add_witness(&mut self, witness: usize) {
        let frames = self.frames(witness);
        // A cut stack shows nothing of what lies above its first frame.
        let shortest_way = usize::from(self.looks_cut(witness));
        for len in shortest_way..frames.len() {
            let below = &frames[len..];
            let Some((last, index)) = self.walk(below).enumerate().skip(ANCHOR_LEN - 1).last() else {
                continue;
            };
            let evidence = Evidence::One(Way { witness, len });
            self.nodes[index].matching = self.combine(self.nodes[index].matching, evidence);
            if last + 1 == below.len() {
                self.nodes[index].ending = self.combine(self.nodes[index].ending, evidence);
            }
        }
    }

    /// A witness that matches a node also matches those above it.
    fn pass_evidence_up(&mut self) {
        for index in (TRIE_ROOT + 1..self.nodes.len()).rev() {
            let Node { parent, matching, .. } = self.nodes[index];
            self.nodes[parent].matching = self.combine(self.nodes[parent].matching, matching);
        }
    }

    fn evidence_for(&self, stack: usize) -> Evidence {
        let mut longest_matches = Evidence::None;
        let mut ended = Evidence::None;
        for index in self.walk(self.frames(stack)).skip(ANCHOR_LEN - 1) {
            let node = self.nodes[index];
            if matches!(node.matching, Evidence::None) {
                break;
            }
            longest_matches = node.matching;
            ended = self.combine(ended, node.ending);
        }
        self.combine(longest_matches, ended)
    }

    fn combine(&self, a: Evidence, b: Evidence) -> Evidence {
        match (a, b) {
            (Evidence::None, only) | (only, Evidence::None) => only,
            (Evidence::One(a), Evidence::One(b)) if self.covers(a, b) => Evidence::One(a),
            (Evidence::One(a), Evidence::One(b)) if self.covers(b, a) => Evidence::One(b),
            _ => Evidence::Several,
        }
    }

    /// Whether `other` is the same way as `way`, and shows no more of it.
    fn covers(&self, way: Way, other: Way) -> bool {
        if self.looks_cut(other.witness) {
            self.frames_on(way).ends_with(self.frames_on(other))
        } else {
            self.frames_on(way) == self.frames_on(other) && !self.looks_cut(way.witness)
        }
    }
}
