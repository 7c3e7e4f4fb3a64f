//! Signs of the kernel's code, for the inputs that do not mark it.

/// The 64-bit kernels of FreeBSD, Linux, illumos and macOS lie at or above this address.
const LOWEST_KERNEL_ADDRESS: u64 = 0xffff_0000_0000_0000;

pub(super) fn is_kernel_address(address: u64) -> bool {
    address >= LOWEST_KERNEL_ADDRESS
}

/// A module's name can have a further extension, as in `ext4.ko.xz` and `zfs.ko.debug`.
pub(super) fn is_kernel_module(file_name: &str) -> bool {
    file_name.ends_with(".ko") || file_name.contains(".ko.")
}
