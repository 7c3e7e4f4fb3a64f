//! The flags that say how to read an input and where its binaries are.

use super::flag::{Flag, given};
use super::usage::usage;
use super::values::{self, EventName, ImageArg};
use super::view::ViewArgs;
use crate::reader::{KernelPlace, check_folders, with_kernel_folder};
use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};
use pmcconv_convert::{ByteOrder, ImportOptions, InputFormat, RawPc, WordSize};
use pmcconv_model::{Cpu, Diagnostic, Naming};
use pmcconv_symbols::{Finder, Search};
use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

const RAW: &str = "Raw addresses (--from raw-pc)";

#[derive(Args, Clone)]
#[command(next_help_heading = "Reading")]
pub struct ReadingArgs {
    /// A copy of the recorded system's files; repeat it for jails [default: / on the system that recorded]
    #[arg(short, long, value_name = "DIR")]
    pub root: Vec<PathBuf>,
    /// The folder of the kernel and its modules, under a root or not
    #[arg(short, long, value_name = "DIR")]
    kernel_dir: Option<PathBuf>,
    /// A further folder of debug files
    #[arg(long, value_name = "DIR")]
    debug_dir: Vec<PathBuf>,
    /// The input's format [default: found from its bytes]
    #[arg(long, value_name = "FORMAT", value_parser = values::input_format())]
    from: Option<InputFormat>,
    /// Fail on a damaged input, instead of converting what is whole
    #[arg(long)]
    pub strict: bool,
    /// The size of an address in bytes, 4 or 8, where the input leaves it open
    #[arg(long, value_name = "N", value_parser = values::word_size)]
    word_size: Option<WordSize>,
    /// Ticks a second, for a log that gives none (arm64, PowerPC, RISC-V)
    #[arg(long, value_name = "HZ", value_parser = values::frequency)]
    clock_hz: Option<NonZeroU64>,
    /// Events for each sample, for an input that gives none (text, and logs up to FreeBSD 11)
    #[arg(long, value_name = "N", value_parser = values::above_zero::<NonZeroU64>)]
    period: Option<NonZeroU64>,
    /// Name the event that has this id, as `info` shows it
    #[arg(long, value_name = "ID=NAME", value_parser = values::event_name)]
    event_name: Vec<EventName>,
    /// The CPUs of each NUMA node in turn, such as 0-15:16-31
    #[arg(long, value_name = "CPUS:CPUS", value_parser = values::nodes)]
    nodes: Option<BTreeMap<Cpu, u32>>,
    /// Give cut stacks their lost callers, where the other stacks show only one way to reach them
    #[arg(long)]
    graft: bool,

    /// An ELF or Mach-O file that names addresses, and where its lowest segment was loaded
    #[arg(long, value_name = "FILE[@ADDRESS]", value_parser = OsStringValueParser::new().map(values::image))]
    #[arg(help_heading = RAW, requires = "from")]
    pub image: Vec<ImageArg>,
    /// The addresses' byte order [default: the first image's, or else little]
    #[arg(long, value_name = "ORDER", value_parser = values::byte_order(), help_heading = RAW, requires = "from")]
    byte_order: Option<ByteOrder>,
    /// The addresses follow a pcinfo_t
    #[arg(long, help_heading = RAW, requires = "from")]
    pcinfo: bool,
    /// Keep the addresses from BEGIN up to, but not including, END
    #[arg(long, value_name = "BEGIN..END", value_parser = values::address_range, help_heading = RAW, requires = "from")]
    range: Option<Range<u64>>,
    /// Drop an address equal to the last one kept
    #[arg(long, help_heading = RAW, requires = "from")]
    drop_repeats: bool,
}

impl ReadingArgs {
    /// The roots in `first_roots` come before those of `--root`.
    pub fn options(&self, first_roots: &[PathBuf]) -> anyhow::Result<ImportOptions> {
        let mut options = ImportOptions::default();
        options.raw_pc = self.raw_pc()?;
        let search = self.search(first_roots);
        check_folders(&search)?;
        options.finder = Arc::new(Finder::new(with_kernel_folder(search)));
        options.format = self.from;
        options.word_size = self.word_size;
        options.clock_hz = self.clock_hz;
        options.period = self.period;
        options.event_names = self.event_name.iter().map(|event| (event.id, event.name.clone())).collect();
        options.nodes = self.nodes.clone().unwrap_or_default();
        options.graft = self.graft.then(Naming::default);
        Ok(options)
    }

    /// Returns [`Self::options`], with which `--graft` compares frames as `view` names them.
    pub fn options_for(&self, view: &ViewArgs, first_roots: &[PathBuf]) -> anyhow::Result<ImportOptions> {
        let mut options = self.options(first_roots)?;
        options.graft = self.graft.then(|| view.naming());
        Ok(options)
    }

    /// Returns the flags that were given, of those that only some inputs have a use for.
    pub fn given(&self) -> Vec<Flag> {
        given([
            (!self.root.is_empty()).then_some(Flag::Root),
            self.kernel_dir.is_some().then_some(Flag::KernelDir),
            (!self.debug_dir.is_empty()).then_some(Flag::DebugDir),
            self.word_size.is_some().then_some(Flag::WordSize),
            self.clock_hz.is_some().then_some(Flag::ClockHz),
            self.period.is_some().then_some(Flag::Period),
            self.nodes.is_some().then_some(Flag::Nodes),
            self.graft.then_some(Flag::Graft),
        ])
    }

    /// Says what becomes of a `--kernel-dir` that is no folder.
    pub fn kernel_dir_note(&self, first_roots: &[PathBuf]) -> Option<Diagnostic> {
        let path = self.kernel_dir.as_ref()?;
        let flag = format!("--kernel-dir {}", path.display());
        match KernelPlace::of(&self.search(first_roots))? {
            KernelPlace::Folder => None,
            KernelPlace::File if path.ends_with("kernel") => {
                Some(Diagnostic::note(format!("{flag} is a file, so its folder is used")))
            }
            KernelPlace::File => Some(Diagnostic::warning(format!(
                "{flag} is a file, so its folder is searched for the names that the input gives, such as \
                 `kernel`; to use this very file, link to it under that name from another folder"
            ))),
            KernelPlace::Nowhere => Some(Diagnostic::warning(format!(
                "{flag} has no effect, because there is no such folder here or under a root"
            ))),
        }
    }

    fn search(&self, first_roots: &[PathBuf]) -> Search {
        let mut search = Search::default();
        search.roots = [first_roots, &self.root].concat();
        search.kernel_dir = self.kernel_dir.clone();
        search.debug_dirs = self.debug_dir.clone();
        search
    }

    fn raw_pc(&self) -> anyhow::Result<RawPc> {
        let has_raw_flags = !self.image.is_empty()
            || self.byte_order.is_some()
            || self.pcinfo
            || self.range.is_some()
            || self.drop_repeats;
        let is_raw = self.from == Some(InputFormat::RAW_PC);
        if has_raw_flags && !is_raw {
            return Err(usage(
                "--image, --byte-order, --pcinfo, --range and --drop-repeats need --from raw-pc",
            ));
        }
        let mut raw = RawPc::default();
        raw.images = self.image.iter().map(|image| (image.path.clone(), image.address)).collect();
        raw.byte_order = self.byte_order;
        raw.has_pcinfo = self.pcinfo;
        raw.range = self.range.clone();
        raw.drop_repeats = self.drop_repeats;
        Ok(raw)
    }
}
