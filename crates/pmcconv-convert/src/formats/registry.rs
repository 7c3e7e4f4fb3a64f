//! The list of formats, with all that is known of each.
//!
//! A new format gets an entry here, a public constant, and a place in [`READABLE`], in
//! [`OutputFormat::ALL`] or in both. Detection, messages, dumps and the search of folders follow from
//! that. If it has options of its own, its module defines a struct that implements
//! [`OptionsOfFormat`](super::format_options::OptionsOfFormat), and [`options`] makes that public.

use super::entry::{ALWAYS, Detection, Exporter, Format, Importer, OutputFormat, Writer};
use super::import_options::InputFormat;
use super::import_options::ReadingOption::{ClockRate, EventNames, Period, Roots, WordSize};
use super::{
    callgraph, callgrind, dtrace, firefox, flame, folded, gprof, html, hwpmc, numatop, parquet, perf,
    perf_script, pprof, raw_pc, sysprof,
};

/// The public types of the formats' own options. The crate exports all that is listed here.
pub(crate) mod options {
    pub use crate::formats::flame::options::{FlameOptions, FlameOrder, Palette};
    pub use crate::formats::html::options::{CommandWords, HtmlOptions};
    pub use crate::formats::parquet::options::{Bucket, ParquetOptions};
    pub use crate::formats::raw_pc::options::RawPc;
}

const PMCLOG: Format = Format {
    name: hwpmc::read::NAME,
    description: "An hwpmc log, as pmcstat -O writes it",
    importer: Some(Importer {
        detection: Some(Detection {
            recognises: pmclog::is_log,
            noun: "hwpmc log",
            is_taken_by_search: Some(ALWAYS),
            may_be_an_output: ALWAYS,
            usual_extensions: &["pmc", "pmclog", "out"],
        }),
        read: hwpmc::read::read,
        dump: Some(hwpmc::dump::dump),
        takes: &[Period, ClockRate, WordSize, Roots, EventNames],
    }),
    exporter: Some(Exporter {
        holds_all_events: true,
        ..Exporter::new(Writer::Binary(hwpmc::write::write), &["filtered.pmc", "pmc"])
    }),
};

const SYSPROF: Format = Format {
    name: sysprof::read::NAME,
    description: "A Sysprof capture",
    importer: Some(Importer {
        detection: Some(Detection {
            recognises: sysprof_capture::Header::has_magic,
            noun: "Sysprof capture",
            is_taken_by_search: Some(ALWAYS),
            may_be_an_output: sysprof::is_own_output,
            usual_extensions: &["syscap"],
        }),
        read: sysprof::read::read,
        dump: Some(sysprof::dump::write),
        takes: &[Roots, EventNames],
    }),
    exporter: Some(Exporter {
        loss_rank: 1,
        ..Exporter::new(Writer::Binary(sysprof::write::write), &["syscap"])
    }),
};

const PERF: Format = Format {
    name: perf::NAME,
    description: "The perf.data of Linux's perf record",
    importer: Some(Importer {
        detection: Some(Detection {
            recognises: perf::recognises,
            noun: "perf.data",
            is_taken_by_search: Some(ALWAYS),
            may_be_an_output: ALWAYS,
            usual_extensions: &["data"],
        }),
        read: perf::read,
        dump: None,
        takes: &[Roots, EventNames],
    }),
    exporter: None,
};

const CALLGRAPH: Format = Format {
    name: callgraph::read::NAME,
    description: "The call graph text of pmcstat -G",
    importer: Some(Importer {
        detection: Some(Detection {
            recognises: callgraph::read::recognises,
            noun: "pmcstat -G text",
            is_taken_by_search: Some(ALWAYS),
            may_be_an_output: ALWAYS,
            usual_extensions: &["graph"],
        }),
        read: callgraph::read::read,
        dump: None,
        takes: &[Period],
    }),
    exporter: Some(Exporter {
        holds_all_events: true,
        leaves_out: Some("times, CPUs, processes and threads"),
        loss_rank: 2,
        ..Exporter::new(Writer::Text(callgraph::write::write), &["callgraph", "graph"])
    }),
};

const NUMATOP: Format = Format {
    name: numatop::read::NAME,
    description: "The tables that numatop -d saves",
    importer: Some(Importer {
        detection: Some(Detection {
            recognises: numatop::read::recognises,
            noun: "numatop dump",
            is_taken_by_search: Some(ALWAYS),
            may_be_an_output: ALWAYS,
            usual_extensions: &[],
        }),
        read: numatop::read::read,
        dump: None,
        takes: &[],
    }),
    exporter: None,
};

const FOLDED: Format = Format {
    name: folded::read::NAME,
    description: "Folded stacks, one to a line with its count",
    importer: Some(Importer {
        detection: Some(Detection {
            recognises: folded::detect::recognises,
            noun: "folded stacks",
            is_taken_by_search: Some(folded::detect::has_callers),
            may_be_an_output: ALWAYS,
            usual_extensions: &[],
        }),
        read: folded::read::read,
        dump: None,
        takes: &[Period],
    }),
    exporter: Some(Exporter {
        loss_rank: 3,
        ..Exporter::new(Writer::Text(folded::write::write), &["folded", "collapsed"])
    }),
};

const DTRACE: Format = Format {
    name: dtrace::read::NAME,
    description: "The stack aggregations that DTrace prints",
    importer: Some(Importer {
        detection: Some(Detection {
            recognises: dtrace::read::recognises,
            noun: "DTrace output",
            is_taken_by_search: None,
            may_be_an_output: ALWAYS,
            usual_extensions: &[],
        }),
        read: dtrace::read::read,
        dump: None,
        takes: &[Period, EventNames],
    }),
    exporter: None,
};

const RAW_PC: Format = Format {
    name: raw_pc::read::NAME,
    description: "A bare array of program counters",
    importer: Some(Importer { detection: None, read: raw_pc::read::read, dump: None, takes: &[WordSize] }),
    exporter: None,
};

const FLAME: Format = Format {
    name: flame::read::NAME,
    description: "A flame graph in SVG",
    importer: Some(Importer {
        detection: Some(Detection {
            recognises: flame::read::recognises,
            noun: "flame graph",
            is_taken_by_search: None,
            may_be_an_output: ALWAYS,
            usual_extensions: &[],
        }),
        read: flame::read::read,
        dump: None,
        takes: &[Period],
    }),
    exporter: Some(Exporter::new(Writer::Text(flame::write), &["svg"])),
};

const HTML: Format = Format {
    name: "html",
    description: "A page to explore the profile in a browser",
    importer: None,
    exporter: Some(Exporter {
        holds_all_events: true,
        ..Exporter::new(Writer::Text(html::write), &["html", "htm"])
    }),
};

const PPROF: Format = Format {
    name: pprof::read::NAME,
    description: "A profile for pprof",
    importer: Some(Importer {
        detection: Some(Detection {
            recognises: pprof::read::recognises,
            noun: "pprof profile",
            is_taken_by_search: None,
            may_be_an_output: ALWAYS,
            usual_extensions: &[],
        }),
        read: pprof::read::read,
        dump: None,
        takes: &[],
    }),
    exporter: Some(Exporter {
        holds_all_events: true,
        leaves_out: Some("times"),
        ..Exporter::new(Writer::Binary(pprof::write), &["pb.gz", "pprof"])
    }),
};

const FIREFOX: Format = Format {
    name: "firefox",
    description: "A profile for the Firefox Profiler",
    importer: None,
    exporter: Some(Exporter::new(Writer::Text(firefox::write), &["json"])),
};

const PERF_SCRIPT: Format = Format {
    name: perf_script::read::NAME,
    description: "The text of Linux's perf script",
    importer: Some(Importer {
        detection: Some(Detection {
            recognises: perf_script::read::recognises,
            noun: "perf script text",
            is_taken_by_search: None,
            may_be_an_output: ALWAYS,
            usual_extensions: &[],
        }),
        read: perf_script::read::read,
        dump: None,
        takes: &[],
    }),
    exporter: Some(Exporter::new(Writer::Text(perf_script::write::write), &["perf.txt", "perf"])),
};

const CALLGRIND: Format = Format {
    name: "callgrind",
    description: "A Callgrind profile, for KCachegrind",
    importer: None,
    exporter: Some(Exporter {
        prefixes: &["callgrind.out"],
        holds_all_events: true,
        leaves_out: Some("times, CPUs, processes and threads"),
        ..Exporter::new(Writer::Text(callgrind::write), &["callgrind"])
    }),
};

const GPROF: Format = Format {
    name: "gprof",
    description: "A folder of gmon files for gprof",
    importer: None,
    exporter: Some(Exporter {
        holds_all_events: true,
        leaves_out: Some("times, CPUs, processes, threads and calls between files"),
        ..Exporter::new(Writer::Folder(gprof::write), &["gmon"])
    }),
};

const PARQUET: Format = Format {
    name: "parquet",
    description: "A Parquet table, for a query engine",
    importer: None,
    exporter: Some(Exporter {
        holds_all_events: true,
        ..Exporter::new(Writer::Binary(parquet::write), &["parquet"])
    }),
};

/// The formats that can be read, in the order in which they are tried. Much text can pass for folded
/// stacks, so a stricter format must come before them.
pub(super) const READABLE: &[Format] =
    &[PMCLOG, SYSPROF, PERF, CALLGRAPH, NUMATOP, PPROF, FLAME, PERF_SCRIPT, DTRACE, FOLDED, RAW_PC];

impl InputFormat {
    /// An hwpmc log.
    pub const PMCLOG: Self = Self::of(&PMCLOG);
    /// A Sysprof capture.
    pub const SYSPROF: Self = Self::of(&SYSPROF);
    /// Linux's `perf.data`.
    pub const PERF: Self = Self::of(&PERF);
    /// The text of `pmcstat -G`.
    pub const CALLGRAPH: Self = Self::of(&CALLGRAPH);
    /// The file of `numatop -d`.
    pub const NUMATOP: Self = Self::of(&NUMATOP);
    /// Folded stacks.
    pub const FOLDED: Self = Self::of(&FOLDED);
    /// DTrace's stack aggregations.
    pub const DTRACE: Self = Self::of(&DTRACE);
    /// The text of `perf script`.
    pub const PERF_SCRIPT: Self = Self::of(&PERF_SCRIPT);
    /// A profile for pprof.
    pub const PPROF: Self = Self::of(&PPROF);
    /// A flame graph by flamegraph.pl, inferno or this library.
    pub const FLAME: Self = Self::of(&FLAME);
    /// Bare addresses, which are never detected.
    pub const RAW_PC: Self = Self::of(&RAW_PC);
}

impl OutputFormat {
    /// A flame graph.
    pub const FLAME: Self = Self::of(&FLAME);
    /// One HTML file in which to explore the profile.
    pub const HTML: Self = Self::of(&HTML);
    /// Folded stacks.
    pub const FOLDED: Self = Self::of(&FOLDED);
    /// A Sysprof capture.
    pub const SYSPROF: Self = Self::of(&SYSPROF);
    /// A profile for pprof.
    pub const PPROF: Self = Self::of(&PPROF);
    /// A profile for the Firefox Profiler.
    pub const FIREFOX: Self = Self::of(&FIREFOX);
    /// The text of `perf script`.
    pub const PERF_SCRIPT: Self = Self::of(&PERF_SCRIPT);
    /// The text of `pmcstat -G`.
    pub const CALLGRAPH: Self = Self::of(&CALLGRAPH);
    /// A Callgrind profile.
    pub const CALLGRIND: Self = Self::of(&CALLGRIND);
    /// A folder of files for gprof.
    pub const GPROF: Self = Self::of(&GPROF);
    /// A Parquet table of samples.
    pub const PARQUET: Self = Self::of(&PARQUET);
    /// An hwpmc log with only some of its samples.
    pub const PMCLOG: Self = Self::of(&PMCLOG);

    /// Every format that can be written.
    pub const ALL: &[Self] = &[
        Self::FLAME,
        Self::FOLDED,
        Self::SYSPROF,
        Self::PPROF,
        Self::FIREFOX,
        Self::PERF_SCRIPT,
        Self::CALLGRAPH,
        Self::CALLGRIND,
        Self::GPROF,
        Self::PMCLOG,
        Self::HTML,
        Self::PARQUET,
    ];
}
