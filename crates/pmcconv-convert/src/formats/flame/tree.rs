//! The frames to draw. Those too narrow to see are dropped here, since inferno would first build them all.

/// With more, a browser stalls.
const MOST_FRAMES: usize = 15_000;

/// A frame or a group's label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct LabelId(pub u32);

/// A frame's width, and for a comparison its value on each side.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Value {
    pub width: u64,
    pub sides: [u64; 2],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub label: LabelId,
    pub depth: u32,
    /// The width of all before it.
    pub start: u64,
    pub value: Value,
}

/// Nodes in the order of a walk, parents first. Neighbouring stacks share the frames that they have in common.
#[derive(Default)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
    pub total: Value,
    /// The nodes of the last stack. Until it is closed, a node's value is the total when it was opened.
    open: Vec<usize>,
    /// Narrower nodes are dropped.
    pub least_width: u64,
}

impl Tree {
    pub fn new(least_width: u64) -> Self {
        Self { least_width, ..Self::default() }
    }

    pub fn add(&mut self, stack: &[LabelId], value: Value) {
        let shared = self
            .open
            .iter()
            .zip(stack)
            .take_while(|&(&open, &label)| self.nodes[open].label == label)
            .count();
        self.close_to(shared);
        for &label in &stack[shared..] {
            let depth = self.open.len() as u32;
            self.open.push(self.nodes.len());
            self.nodes.push(Node { label, depth, start: self.total.width, value: self.total });
        }
        self.total.width += value.width;
        self.total.sides = [0, 1].map(|side| self.total.sides[side] + value.sides[side]);
    }

    fn close_to(&mut self, depth: usize) {
        for index in self.open.drain(depth..).rev() {
            let value = &mut self.nodes[index].value;
            value.width = self.total.width - value.width;
            value.sides = [0, 1].map(|side| self.total.sides[side] - value.sides[side]);
            if value.width < self.least_width.max(1) {
                self.nodes.truncate(index);
            }
        }
    }

    /// Adds all of another tree to the right.
    pub fn append(&mut self, mut other: Self) {
        other.close_to(0);
        self.nodes
            .extend(other.nodes.iter().map(|node| Node { start: node.start + self.total.width, ..*node }));
        self.total.width += other.total.width;
        self.total.sides = [0, 1].map(|side| self.total.sides[side] + other.total.sides[side]);
    }

    /// Drops what is narrower than `least_width`, and if `capped`, as much more as a browser needs.
    pub fn finish(&mut self, capped: bool) {
        self.close_to(0);
        if capped && self.nodes.len() > MOST_FRAMES {
            let mut widths: Vec<_> = self.nodes.iter().map(|node| node.value.width).collect();
            let widest_dropped = *widths.select_nth_unstable_by(MOST_FRAMES, |a, b| b.cmp(a)).1;
            self.least_width = self.least_width.max(widest_dropped + 1);
        }
        self.nodes.retain(|node| node.value.width >= self.least_width);
    }

    /// Moves each node's children to its left edge, closing the gaps that dropped frames left.
    pub fn pack(&mut self, widest_first: bool) {
        let root = self.nodes.len();
        let (mut children, mut path) = (vec![Vec::new(); root + 1], Vec::new());
        for (index, node) in self.nodes.iter().enumerate() {
            path.truncate(node.depth as usize);
            children[path.last().copied().unwrap_or(root)].push(index);
            path.push(index);
        }
        let (mut packed, mut to_visit) = (Vec::with_capacity(root), vec![(root, 0)]);
        while let Some((index, start)) = to_visit.pop() {
            packed.extend(self.nodes.get(index).map(|node| Node { start, ..*node }));
            if widest_first {
                children[index].sort_by_key(|&child| std::cmp::Reverse(self.nodes[child].value.width));
            }
            let mut end =
                start + children[index].iter().map(|&child| self.nodes[child].value.width).sum::<u64>();
            for &child in children[index].iter().rev() {
                end -= self.nodes[child].value.width;
                to_visit.push((child, end));
            }
        }
        self.nodes = packed;
    }
}
