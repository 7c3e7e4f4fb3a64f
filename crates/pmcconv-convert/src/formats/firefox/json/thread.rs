//! A thread and its tables. Each field is a key of the format.

use super::columns::{EMPTY, Lazy, Nulls, Repeat, add_times, nulls, repeat};
use super::meta::{KERNEL_CATEGORY, OTHER_CATEGORY, TEXT_MARKER, USER_CATEGORY};
use crate::formats::firefox::stack_tree::{StackTree, TreeFrame};
use crate::formats::firefox::tracks::{Elapsed, Track, TrackSample};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use pmcconv_model::{Mark, Profile, printable};
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use serde_json::{Value, json};
use std::borrow::Cow;

/// This stands for an address or a resource that is not known.
const ABSENT: i8 = -1;
const INSTANT_PHASE: u8 = 0;
const INTERVAL_PHASE: u8 = 1;

type Strings<'a> = IndexSet<Cow<'a, str>, RandomState>;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Thread<'a> {
    frame_table: FrameTable,
    func_table: FunctionTable,
    markers: MarkerTable,
    name: &'a str,
    is_main_thread: bool,
    native_symbols: Value,
    paused_ranges: [(); 0],
    pid: &'a str,
    process_name: &'a str,
    process_shutdown_time: Option<Elapsed>,
    process_startup_time: Elapsed,
    process_type: &'static str,
    register_time: Elapsed,
    resource_table: Value,
    samples: SampleTable<'a>,
    stack_table: StackTable,
    string_array: Vec<Cow<'a, str>>,
    tid: &'a str,
    unregister_time: Option<Elapsed>,
    show_markers_in_timeline: bool,
}

impl<'a> Thread<'a> {
    pub fn new(profile: &Profile, track: &'a Track<'a>, tree: StackTree<'a>) -> Self {
        // The functions' names come first, so each has the index of its function.
        let mut strings: Strings<'a> = tree.functions.iter().copied().map(Cow::Borrowed).collect();
        let markers = MarkerTable::new(profile, &track.marks, &mut strings);
        let process = &track.process;
        Self {
            frame_table: FrameTable::new(&tree),
            func_table: FunctionTable::new(tree.functions.len()),
            markers,
            name: &track.name,
            is_main_thread: track.is_system,
            native_symbols: json!({ "length": 0, "address": [], "functionSize": [], "libIndex": [], "name": [] }),
            paused_ranges: EMPTY,
            pid: &process.pid,
            process_name: &process.name,
            process_shutdown_time: process.end,
            process_startup_time: process.start,
            process_type: "default",
            register_time: process.start,
            resource_table: json!({ "length": 0, "lib": [], "name": [], "host": [], "type": [] }),
            stack_table: StackTable::new(&tree),
            samples: SampleTable { samples: &track.samples, leaves: tree.leaves },
            string_array: strings.into_iter().collect(),
            tid: &track.tid,
            unregister_time: None,
            show_markers_in_timeline: false,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FrameTable {
    length: usize,
    address: Repeat<i8>,
    inline_depth: Repeat<u8>,
    category: Vec<u8>,
    subcategory: Repeat<u8>,
    func: Vec<u32>,
    native_symbol: Nulls,
    #[serde(rename = "innerWindowID")]
    inner_window_id: Repeat<u8>,
    line: Nulls,
    column: Nulls,
}

impl FrameTable {
    fn new(tree: &StackTree<'_>) -> Self {
        let length = tree.frames.len();
        let category = |frame: &TreeFrame| if frame.is_kernel { KERNEL_CATEGORY } else { USER_CATEGORY };
        Self {
            length,
            address: repeat(ABSENT, length),
            inline_depth: repeat(0, length),
            category: tree.frames.iter().map(category).collect(),
            subcategory: repeat(0, length),
            func: tree.frames.iter().map(|frame| frame.function).collect(),
            native_symbol: nulls(length),
            inner_window_id: repeat(0, length),
            line: nulls(length),
            column: nulls(length),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FunctionTable {
    length: usize,
    name: Vec<usize>,
    #[serde(rename = "isJS")]
    is_js: Repeat<bool>,
    #[serde(rename = "relevantForJS")]
    relevant_for_js: Repeat<bool>,
    resource: Repeat<i8>,
    file_name: Nulls,
    line_number: Nulls,
    column_number: Nulls,
}

impl FunctionTable {
    fn new(length: usize) -> Self {
        Self {
            length,
            name: (0..length).collect(),
            is_js: repeat(false, length),
            relevant_for_js: repeat(false, length),
            resource: repeat(ABSENT, length),
            file_name: nulls(length),
            line_number: nulls(length),
            column_number: nulls(length),
        }
    }
}

#[derive(Serialize)]
struct StackTable {
    length: usize,
    prefix: Vec<Option<u32>>,
    frame: Vec<u32>,
}

impl StackTable {
    fn new(tree: &StackTree<'_>) -> Self {
        Self {
            length: tree.nodes.len(),
            prefix: tree.nodes.iter().map(|node| node.caller).collect(),
            frame: tree.nodes.iter().map(|node| node.frame).collect(),
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct MarkerTable {
    length: usize,
    category: Vec<u8>,
    data: Vec<MarkerData>,
    end_time: Vec<Elapsed>,
    name: Vec<usize>,
    phase: Vec<u8>,
    start_time: Vec<Elapsed>,
}

#[derive(Serialize)]
struct MarkerData {
    r#type: &'static str,
    text: usize,
}

impl MarkerTable {
    fn new<'a>(profile: &Profile, marks: &[&'a Mark], strings: &mut Strings<'a>) -> Self {
        let mut intern = |text: &'a str| strings.insert_full(printable(text)).0;
        let mut table = Self { length: marks.len(), ..Self::default() };
        for &mark in marks {
            table.category.push(OTHER_CATEGORY);
            table.name.push(intern(&mark.name));
            table.data.push(MarkerData { r#type: TEXT_MARKER, text: intern(&mark.message) });
            table.start_time.push(Elapsed::at(mark.time, profile));
            if mark.duration == 0 {
                table.phase.push(INSTANT_PHASE);
                table.end_time.push(Elapsed(0));
            } else {
                table.phase.push(INTERVAL_PHASE);
                table.end_time.push(Elapsed::at(mark.time.saturating_add(mark.duration), profile));
            }
        }
        table
    }
}

/// One thread can have millions of samples, so their columns are not built.
struct SampleTable<'a> {
    samples: &'a [TrackSample],
    leaves: Vec<Option<u32>>,
}

impl Serialize for SampleTable<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let samples = self.samples;
        let mut table = serializer.serialize_map(None)?;
        table.serialize_entry("length", &samples.len())?;
        table.serialize_entry("weightType", "samples")?;
        table.serialize_entry("stack", &self.leaves)?;
        add_times(&mut table, samples.iter().map(|sample| sample.time))?;
        table.serialize_entry("weight", &Lazy(|| samples.iter().map(|sample| sample.weight)))?;
        table.serialize_entry("unused_threadCPUDelta", &repeat(0, samples.len()))?;
        table.end()
    }
}
