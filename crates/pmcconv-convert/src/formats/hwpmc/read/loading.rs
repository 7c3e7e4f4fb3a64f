//! Where FreeBSD put a file, worked out from the one address that a log gives.
//!
//! A file's bias is the distance from the addresses in its headers to those at which it was loaded.

use crate::binaries::images::ImageFile;
use crate::history::{History, KERNEL_PID, Mapping, RawTime};
use pmcconv_model::Location;
use pmcconv_symbols::{Family, Headers, Linking, Machine};

/// A PowerPC kernel that was booted without the loader logs where this address of its own was put.
const POWERPC_KERNEL_BASE: u64 = 0x10_0100;
/// A PowerPC kernel is linked no lower than this, and a module from 0. Their headers are otherwise alike.
const LOWEST_POWERPC_KERNEL: u64 = 0x10_0000;
const POWERPC_PAGE_SIZE: u64 = 4 << 10;
/// This is below the code of every program with a fixed address, on every architecture.
const LOWEST_PROGRAM: u64 = 0x1_0000;
/// This is above the entry point of every program with a fixed address, and below every run-time linker.
const LOWEST_LINKER: u64 = 0x1000_0000;
/// Real files have one or two code segments. The limit bounds what one record can cost.
const MOST_CODE_SEGMENTS: usize = 16;
/// A missing file is taken to be no longer than this.
const GUESSED_LEN_64: u64 = 256 << 20;
const GUESSED_LEN_32: u64 = 32 << 20;

/// The files that an exec loads, for which the kernel logs no MAP_IN.
pub(super) struct ExecFiles<'a> {
    pub program: &'a ImageFile,
    /// A static program has no run-time linker.
    pub linker: Option<&'a ImageFile>,
}

/// Maps files into one process, or into the kernel, at one time.
pub(super) struct Loader<'a> {
    pub history: &'a mut History,
    pub time: RawTime,
    pub pid: i32,
    pub machine: Machine,
    pub page_size: u64,
}

impl Loader<'_> {
    /// Maps the file of a MAP_IN record.
    pub fn map_in(&mut self, file: &ImageFile, start: u64) {
        // Each counter reports the same mapping, and a file's later code segments came with its first.
        let known = self.history.mapping_at(self.pid, start);
        if known.is_some_and(|known| known.start == start && known.location.image() == Some(file.id)) {
            return;
        }
        match file.headers() {
            None => self.guess(file, start),
            // A kernel module that is an object file has no segments, and is mapped whole.
            Some(headers) if headers.linking == Linking::Relocatable => {
                let bias = start.wrapping_sub(headers.extent().start);
                self.history.map(self.time, self.pid, file.mapping(headers.extent(), bias));
            }
            Some(headers) if self.pid == KERNEL_PID => self.place(file, self.kernel_bias(headers, start)),
            Some(headers) => self.place(file, self.user_bias(headers, start)),
        }
    }

    /// In the kernel, `start` is where a file's lowest address was put.
    fn kernel_bias(&self, headers: &Headers, start: u64) -> u64 {
        let lowest = headers.extent().start;
        if self.machine.family == Some(Family::PowerPc) && lowest >= LOWEST_POWERPC_KERNEL {
            return powerpc_kernel_bias(headers, start);
        }
        let is_module = headers.linking != Linking::Fixed && headers.interpreter.is_none();
        if is_module { start.wrapping_sub(self.page_start(lowest)) } else { 0 }
    }

    /// In a process, `start` is where the first page of a file's code was put.
    fn user_bias(&self, headers: &Headers, start: u64) -> u64 {
        if headers.linking == Linking::Fixed {
            return 0;
        }
        let code_start = headers.code().next().map_or(headers.extent().start, |code| code.addresses.start);
        start.wrapping_sub(self.page_start(code_start))
    }

    /// Maps the files of an exec from FreeBSD 14 or later, which says where both were loaded.
    pub fn exec_with_bases(&mut self, files: &ExecFiles<'_>, program_bias: u64, linker_start: u64) {
        match files.program.headers() {
            Some(_) => self.place(files.program, program_bias),
            None => self.guess(files.program, program_bias.max(LOWEST_PROGRAM)),
        }
        let has_linker = linker_start != 0 && linker_start != program_bias;
        if has_linker && let Some(linker) = files.linker {
            match linker.headers() {
                Some(headers) => {
                    let bias = linker_start.wrapping_sub(self.page_start(headers.extent().start));
                    self.place(linker, bias);
                }
                None => self.guess(linker, linker_start),
            }
        }
    }

    /// Maps the file that holds a process's first instruction, which is all that an exec gives before
    /// FreeBSD 14. That file is the linker, if there is one, and the program is then left to the caller.
    pub fn exec_at_entry(&mut self, files: &ExecFiles<'_>, entry: u64) {
        let entered = files.linker.unwrap_or(files.program);
        if let Some(headers) = entered.headers() {
            let bias = entry.wrapping_sub(headers.entry);
            // Any other bias shows that this file is not the one that ran.
            if bias == self.page_start(bias) {
                self.place(entered, bias);
            }
        } else if files.program.binary.is_some() || entry >= LOWEST_LINKER {
            self.guess(entered, self.page_start(entry));
        }
    }

    /// Maps the code of a file that was found.
    pub fn place(&mut self, file: &ImageFile, bias: u64) {
        let Some(headers) = file.headers() else {
            return;
        };
        for code in headers.code().take(MOST_CODE_SEGMENTS) {
            // The rest of the last page is left out. It holds no code, and a junk frame can point there.
            let addresses = self.page_start(code.addresses.start)..code.addresses.end;
            self.history.map(self.time, self.pid, file.mapping(addresses, bias));
        }
    }

    /// Maps a file that is missing, as far as the next mapping or any plausible length.
    fn guess(&mut self, file: &ImageFile, start: u64) {
        let len = if self.machine.is_wide { GUESSED_LEN_64 } else { GUESSED_LEN_32 };
        let mapping = Mapping::new(start..start.saturating_add(len), Location::new(file.id, 0));
        self.history.map(self.time, self.pid, Mapping { is_guess: true, ..mapping });
    }

    fn page_start(&self, address: u64) -> u64 {
        address & !(self.page_size - 1)
    }
}

/// PowerPC's is the only kernel that moves. It logs where either its base or its lowest segment was put, and
/// the address's place in its page tells which.
fn powerpc_kernel_bias(headers: &Headers, start: u64) -> u64 {
    let lowest = headers.extent().start;
    let has_usual_base = lowest < LOWEST_POWERPC_KERNEL + POWERPC_PAGE_SIZE;
    if has_usual_base && start % POWERPC_PAGE_SIZE == POWERPC_KERNEL_BASE % POWERPC_PAGE_SIZE {
        start.wrapping_sub(POWERPC_KERNEL_BASE)
    } else if has_usual_base || headers.linking != Linking::Fixed {
        start.wrapping_sub(lowest)
    } else {
        0
    }
}
