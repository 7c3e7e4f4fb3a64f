//! Where FreeBSD put a file, worked out from the one address that a log gives.

use crate::binaries::images::ImageFile;
use crate::history::{History, KERNEL_PID, Mapping, RawTime};
use pmcconv_model::Location;
use pmcconv_symbols::{Family, Linking, Machine};

/// Where the PowerPC kernel's lowest address is linked.
const POWERPC_KERNEL_BASE: u64 = 0x10_0100;

/// Maps files into one process, or the kernel, at one moment.
pub(super) struct Loader<'a> {
    pub history: &'a mut History,
    pub moment: RawTime,
    pub pid: i32,
    pub machine: Machine,
    pub page_size: u64,
}

impl Loader<'_> {
    pub fn page(&self, address: u64) -> u64 {
        address & !(self.page_size - 1)
    }

    /// MAP_IN, whose `start` means something else for each kind of file.
    pub fn map_in(&mut self, file: &ImageFile, start: u64) {
        // Each counter reports a mapping, and a file's later code segments came with its first.
        let known = self.history.mapping_at(self.pid, start);
        if known.is_some_and(|known| known.start == start && known.location.image() == Some(file.id)) {
            return;
        }
        let Some(headers) = file.headers() else {
            return self.guess(file, start);
        };
        let lowest = headers.extent().start;
        let is_kernel_itself = headers.linking == Linking::Fixed || headers.interpreter.is_some();
        let bias = match headers.linking {
            Linking::Relocatable => {
                let mapping = file.mapping(headers.extent(), start.wrapping_sub(lowest));
                return self.history.map(self.moment, self.pid, mapping);
            }
            _ if self.pid == KERNEL_PID && is_kernel_itself => match self.machine.family {
                Some(Family::PowerPc) if lowest <= POWERPC_KERNEL_BASE => {
                    start.wrapping_sub(POWERPC_KERNEL_BASE)
                }
                _ => 0,
            },
            Linking::Fixed => 0,
            _ if self.pid == KERNEL_PID => start.wrapping_sub(self.page(lowest)),
            _ => start
                .wrapping_sub(self.page(headers.code().next().map_or(lowest, |code| code.addresses.start))),
        };
        self.place(file, bias);
    }

    /// Maps the code of a file that was found.
    pub fn place(&mut self, file: &ImageFile, bias: u64) {
        for code in file.headers().into_iter().flat_map(|headers| headers.code().take(16)) {
            // The rest of the last page holds no code, and junk above the entry point can point there.
            self.history.map(
                self.moment,
                self.pid,
                file.mapping(self.page(code.addresses.start)..code.addresses.end, bias),
            );
        }
    }

    /// Maps a file that is missing, as far as the next mapping or any plausible size.
    pub fn guess(&mut self, file: &ImageFile, start: u64) {
        let len = if self.machine.is_wide { 256 << 20 } else { 32 << 20 };
        let mapping = Mapping::new(start..start.saturating_add(len), Location::new(file.id, 0));
        self.history.map(self.moment, self.pid, Mapping { is_guess: true, ..mapping });
    }
}
