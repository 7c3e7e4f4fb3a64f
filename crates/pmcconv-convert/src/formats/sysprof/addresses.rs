//! The addresses that pmcconv invents for the captures that it writes.
//!
//! A sample can only hold addresses, while a profile has named frames. So each frame gets the
//! address `base + STEP * number`, and the capture's symbol tables give that address its name.

use sysprof_capture::JitSymbol;

/// The distance between the addresses of two frames in a row.
pub(super) const STEP: u64 = 32;
/// Sysprof 48 merges neighbours that have one address, which would hide recursion. So each frame has
/// a second address, its twin, this far above the first.
pub(super) const TWIN_DISTANCE: u64 = STEP / 2;

/// The base for the frames that show threads' names. These lie below all other frames.
pub(super) const THREAD_BASE: u64 = 0x1000_0000;
/// The base for user code that the symbol bundle names.
pub(super) const USER_BASE: u64 = 0x1_0000_0000;
/// The base for user code that the jitmap names.
pub(super) const JIT_BASE: u64 = JitSymbol::BASE + STEP;
pub(super) const KERNEL_BASE: u64 = 0xFFFF_8000_0000_0000;

/// These bits tell an address of the jitmap from the others.
const TOP_FOUR_BITS: u64 = 0xF << 60;

/// Returns the number of the frame that has this address, or has it as its twin.
#[inline]
pub(super) fn frame_number(address: u64) -> usize {
    // The low halves of the other bases are zero, so the cast removes those.
    let base = if address & TOP_FOUR_BITS == JitSymbol::BASE { JIT_BASE } else { 0 };
    (address.wrapping_sub(base) as u32 / STEP as u32) as usize
}

/// Returns the address of the frame that shows the thread name with this number.
pub(super) fn of_thread_name(number: usize) -> u64 {
    THREAD_BASE + number as u64 * STEP
}

/// The inverse of [`of_thread_name`].
pub(super) fn thread_name_number(address: u64) -> usize {
    ((address - THREAD_BASE) / STEP) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_and_its_twin_lead_back_to_their_frame() {
        for base in [USER_BASE, JIT_BASE, KERNEL_BASE] {
            for number in [0, 1, 3_000_000] {
                let address = base + number as u64 * STEP;
                assert_eq!(frame_number(address), number);
                assert_eq!(frame_number(address + TWIN_DISTANCE), number);
            }
        }
    }
}
