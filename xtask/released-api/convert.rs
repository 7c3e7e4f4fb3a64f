//! The released API of `pmcconv-convert`.

use pmcconv_convert::*;
use pmcconv_model::{Account, Cpu, Diagnostic, Error, EventMatching, Pattern, Profile, View};
use pmcconv_symbols::Finder;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::io::{self, Read, Write};
use std::num::NonZeroU64;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

implementations! {
    DumpStyle: [Send + Sync + Copy + Debug + Eq];
    ExportOptions: [Send + Sync + Clone + Debug + Default];
    FlameOptions: [Send + Sync + Clone + Debug + Default];
    FlameOrder: [Send + Sync + Copy + Debug + Default + Eq];
    ImportOptions: [Send + Sync + Clone + Default];
    Imported: [Send + Sync];
    Info<'static>: [Send + Sync];
    Input: [Send];
    InputFormat: [Send + Sync + Copy + PartialEq];
    OutputFormat: [Send + Sync + Copy + PartialEq];
    Palette: [Send + Sync + Copy + Debug + Default + FromStr<Err = String> + PartialEq];
    RawPc: [Send + Sync + Clone + Debug + Default];
    report::By: [Send + Sync + Copy + Debug + Eq];
    report::Comparison: [Send + Sync + Copy + Debug + Eq];
    report::Style: [Send + Sync + Copy + Debug + Default + Eq];
    report::Table: [Send + Sync + Clone + Debug + Default];
}

constants! {
    FlameOptions::LEAST_WIDTH: u32;
    InputFormat::RAW_PC: InputFormat;
    InputFormat::ALL: &[InputFormat];
    OutputFormat::FLAME: OutputFormat;
    OutputFormat::FOLDED: OutputFormat;
    OutputFormat::SYSPROF: OutputFormat;
    OutputFormat::ALL: &[OutputFormat];
    Palette::NAMES: &[&str];
    report::By::ALL: &[report::By];
}

fields! {
    ExportOptions { flame: FlameOptions }
    FlameOptions {
        title: Option<String>, width: Option<u32>, palette: Palette, min_width: Option<f64>, reverse: bool,
        inverted: bool, order: FlameOrder,
    }
    ImportOptions {
        format: Option<InputFormat>, finder: Arc<Finder>, word_size: Option<WordSize>,
        clock_hz: Option<NonZeroU64>, period: Option<NonZeroU64>, event_names: BTreeMap<u64, String>,
        nodes: BTreeMap<Cpu, u32>, raw_pc: RawPc,
    }
    Imported { profile: Profile }
    RawPc {
        byte_order: Option<ByteOrder>, has_pcinfo: bool, images: Vec<(PathBuf, Option<u64>)>,
        range: Option<Range<u64>>, drop_repeats: bool,
    }
}

variants! {
    DumpStyle { Text, Json }
    FlameOrder { Name, Width, Time }
    report::By { Function, Line, File, Process, Pid, Thread, Tid, Cpu, Node, Area, Source }
    report::Comparison { Shares, Counts, Ratio }
    report::Style { Aligned, Csv, Json }
}

functions! {
    Imported::merge(parts: Vec<Imported>, matching: EventMatching) -> Result<Imported, Error>;
    ['a] Info::new(profile: &'a Profile, view: &View) -> Result<Info<'a>, Error>;
    ['a] Info::into_account(this: Info<'a>) -> Account;
    ['a, 'this] Info::files(this: &'this Info<'a>) -> &'this report::Table;
    ['a] Info::write_paths(this: &Info<'a>, sink: Sink<'_>) -> io::Result<()>;
    ['a] Info::write_text(this: &Info<'a>, input: &str, sink: Sink<'_>) -> io::Result<()>;
    ['a] Info::write_json(this: &Info<'a>, input: &str, sink: Sink<'_>) -> io::Result<()>;
    Input::open(path: &Path) -> Result<Input, Error>;
    Input::from_reader(reader: impl Read + Send + 'static) -> Result<Input, Error>;
    Input::open_plain(path: &Path) -> Result<Input, Error>;
    Input::count_progress_in(this: &mut Input, counter: Arc<AtomicU64>);
    Input::format(this: &Input) -> Result<InputFormat, Error>;
    Input::is_surely_a_profile(this: &Input) -> bool;
    Input::may_be_an_output(this: &Input) -> bool;
    InputFormat::name(this: &InputFormat) -> &'static str;
    OutputFormat::of_path(path: &Path) -> Option<OutputFormat>;
    OutputFormat::name(this: &OutputFormat) -> &'static str;
    OutputFormat::extension(this: &OutputFormat) -> &'static str;
    OutputFormat::holds_all_events(this: &OutputFormat) -> bool;
    OutputFormat::is_text(this: &OutputFormat) -> bool;
    OutputFormat::is_folder(this: &OutputFormat) -> bool;
    OutputFormat::write(
        this: &OutputFormat,
        imported: &Imported,
        view: &View,
        options: &ExportOptions,
        sink: Sink<'_>,
    ) -> Result<Account, Error>;
    OutputFormat::write_folder(
        this: &OutputFormat,
        imported: &Imported,
        view: &View,
        options: &ExportOptions,
    ) -> Result<(Vec<(PathBuf, Vec<u8>)>, Account), Error>;
    dump(
        input: Input,
        options: &ImportOptions,
        style: DumpStyle,
        sink: Sink<'_>,
    ) -> Result<Vec<Diagnostic>, Error>;
    dump_filtered(
        imported: &Imported,
        view: &View,
        style: DumpStyle,
        sink: Sink<'_>,
    ) -> Result<Account, Error>;
    extract(input: Input, path: &[u8]) -> Result<Vec<u8>, Error>;
    file_name_part(name: &str) -> String;
    import(input: Input, options: &ImportOptions) -> Result<Imported, Error>;
    parse_cpu_list(text: &str) -> Option<BTreeSet<Cpu>>;
    report::By::name(this: report::By) -> &'static str;
    report::Table::write(
        this: &report::Table,
        style: report::Style,
        top: Option<usize>,
        sink: Sink<'_>,
    ) -> io::Result<()>;
    report::calls(
        profile: &Profile,
        view: &View,
        function: &Pattern,
        directions: [bool; 2],
    ) -> Result<(report::Table, Account), Error>;
    report::changes(
        profile: &Profile,
        view: &View,
        by: report::By,
        how: report::Comparison,
    ) -> Result<(report::Table, Account), Error>;
    report::comparison_graph(
        profile: &Profile,
        view: &View,
        how: report::Comparison,
        options: &FlameOptions,
        sink: Sink<'_>,
    ) -> Result<(), Error>;
    report::counters(profile: &Profile, view: &View) -> report::Table;
    report::memory(
        profile: &Profile,
        view: &View,
        by: &[report::By],
    ) -> Result<(report::Table, Account), Error>;
    report::ratios(profile: &Profile, view: &View, by: report::By) -> Result<(report::Table, Account), Error>;
    report::shares(profile: &Profile, view: &View, by: report::By) -> Result<(report::Table, Account), Error>;
    report::timeline(
        profile: &Profile,
        view: &View,
        step: Option<NonZeroU64>,
    ) -> Result<(report::Table, Account), Error>;
}

const _: fn(ByteOrder) -> pmclog::ByteOrder = |same| same;

const _: fn(Sink<'static>) -> &'static mut (dyn Write + Send) = |same| same;

const _: fn(WordSize) -> pmclog::WordSize = |same| same;
