//! The flags that say how to read an input and where its binaries are.

use super::values;
use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};
use pmcconv_convert::{ByteOrder, ImportOptions, InputFormat, WordSize};
use pmcconv_model::Cpu;
use pmcconv_symbols::{Finder, Search};
use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

const RAW: &str = "Raw addresses (--from raw-pc)";

#[derive(Args, Clone)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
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
    /// Events for each sample, for a log that gives none (up to FreeBSD 11)
    #[arg(long, value_name = "N")]
    period: Option<NonZeroU64>,
    /// Name the event that has this id, as `info` shows it
    #[arg(long, value_name = "ID=NAME", value_parser = values::event_name)]
    event_name: Vec<(u64, String)>,
    /// The CPUs of each NUMA node in turn, such as 0-15:16-31
    #[arg(long, value_name = "CPUS:CPUS", value_parser = values::nodes)]
    nodes: Option<BTreeMap<Cpu, u32>>,

    /// An ELF or Mach-O file that names addresses, and where its lowest segment was loaded
    #[arg(long, value_name = "FILE[@ADDRESS]", value_parser = OsStringValueParser::new().map(values::image))]
    #[arg(help_heading = RAW, requires = "from")]
    pub image: Vec<(PathBuf, Option<u64>)>,
    /// [default: the first image's, or else little]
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

impl Reading {
    /// `roots` come before those of `--root`.
    pub fn options(&self, roots: &[PathBuf]) -> anyhow::Result<ImportOptions> {
        let is_for_raw =
            self.pcinfo || self.drop_repeats || self.range.is_some() || self.byte_order.is_some();
        if (is_for_raw || !self.image.is_empty()) && self.from != Some(InputFormat::RAW_PC) {
            return Err(crate::usage(
                "--image, --byte-order, --pcinfo, --range and --drop-repeats need --from raw-pc",
            ));
        }
        let mut search = Search::default();
        search.roots = [roots, &self.root].concat();
        (search.kernel_dir, search.debug_dirs) = (self.kernel_dir.clone(), self.debug_dir.clone());
        if let Some(missing) = search.roots.iter().chain(&search.debug_dirs).find(|folder| !folder.is_dir()) {
            anyhow::bail!("{}: no such folder", missing.display());
        }
        let mut options = ImportOptions::default();
        (options.format, options.finder) = (self.from, Arc::new(Finder::new(search)));
        (options.word_size, options.clock_hz, options.period) = (self.word_size, self.clock_hz, self.period);
        options.event_names = self.event_name.iter().cloned().collect();
        options.nodes = self.nodes.clone().unwrap_or_default();
        let raw = &mut options.raw_pc;
        (raw.byte_order, raw.has_pcinfo, raw.drop_repeats) =
            (self.byte_order, self.pcinfo, self.drop_repeats);
        (raw.images, raw.range) = (self.image.clone(), self.range.clone());
        Ok(options)
    }
}
