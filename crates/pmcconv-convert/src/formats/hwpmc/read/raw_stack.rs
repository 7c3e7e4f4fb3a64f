//! A sample's addresses, before they are located.

/// A call chain, innermost first. The kernel's frames come before the user's.
#[derive(Default)]
pub(super) struct RawStack {
    pub addresses: Vec<u64>,
    /// This many of the addresses are the kernel's.
    pub kernel_depth: usize,
}

impl RawStack {
    /// Makes `address` the leaf, on a 64-bit machine. It may be on the other side of a system call than the
    /// leaf that it replaces.
    pub fn replace_leaf(&mut self, address: u64) {
        if is_upper_half(address) {
            // It replaces the kernel's leaf, or goes on top of a stack that is all the user's.
            self.addresses.splice(..self.kernel_depth.min(1), [address]);
            self.kernel_depth = self.kernel_depth.max(1);
        } else {
            // It replaces the user's leaf, and any kernel frames came after it.
            let replaced = self.addresses.len().min(self.kernel_depth + 1);
            self.addresses.splice(..replaced, [address]);
            self.kernel_depth = 0;
        }
    }
}

/// Whether an address is in the half of a 64-bit address space that belongs to the kernel.
#[inline]
pub(super) fn is_upper_half(address: u64) -> bool {
    address >= 1 << 63
}
