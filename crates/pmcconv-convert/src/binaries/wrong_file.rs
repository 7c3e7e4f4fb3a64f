//! Signs that a file that was found is not the one that ran. Each function returns the reason for its doubt.

use pmcconv_model::KernelEvidence;
use pmcconv_symbols::{Binary, Family};

/// Fewer odd return addresses than this can be junk from a stack walk that went astray.
const MIN_ODD_RETURNS: usize = 3;
/// Compilers start functions at multiples of this, and fill the space before them with padding.
const FUNCTION_ALIGNMENT: u64 = 16;
/// Padding is a few percent of code, so about that share of another build's return addresses falls in it.
const RETURNS_PER_PADDED: usize = 100;
/// Of the return addresses in a kernel or module, at most one in this many may lie outside its code.
const RETURNS_PER_OUTSIDER: usize = 4;
/// A few kernel calls lie in no file, such as those of i386's trampolines.
const MIN_STRAY_CALLS: usize = 8;
/// Fewer samples than this in no file say nothing about the kernel.
const MIN_STRAY_SAMPLES: u64 = 20;
/// A single outermost frame may be an entry point that [`ENTRY_POINTS`] lacks.
const MIN_OUTERMOST: usize = 2;
/// Of the distinct outermost frames, at least one in this many must be an entry point.
const OUTERMOST_PER_ENTRY_POINT: usize = 3;

/// The names of the functions in which whole stacks of a FreeBSD kernel begin start with one of these. On x86
/// a walk stops short of the assembly code, so the first functions in C are here too.
const ENTRY_POINTS: &[&str] = &[
    // Threads begin in these.
    "fork_trampoline",
    "fork_exit",
    "btext",
    "begin",
    "_start",
    "virtdone",
    "mi_startup",
    "init_secondary",
    // These take system calls and traps on x86, and return from them. `X` starts the name of each vector.
    "X",
    "amd64_syscall",
    "ia32_syscall",
    "syscall",
    "fast_syscall",
    "alltraps",
    "calltrap",
    "nmi_",
    "trap",
    "fpudna",
    "doreti",
    "ast",
    "userret",
    // These take interrupts on x86.
    "intr_execute_handlers",
    "lapic_handle_",
    "ipi_",
    "smp_rendezvous_action",
    "invl",
    "hyperv_vector_handler",
    "vmbus_handle_intr",
    "xen_intr_handle_upcall",
    "xen_arch_intr_handle_upcall",
    // These take exceptions on arm64.
    "handle_el",
    "do_el",
    "intr_irq_handler",
];

/// Looks only for the strongest sign, which a right file does not show.
pub(super) fn doubt_from_calls(binary: &Binary, returns: &[u64]) -> Option<&'static str> {
    binary.is_stale(returns).then_some("most of its return addresses do not follow a call")
}

/// Judges any file by the distinct return addresses that were sampled in it.
pub(super) fn doubt_from_returns(binary: &Binary, returns: &[u64], is_kernel: bool) -> Option<&'static str> {
    if let Some(doubt) = doubt_from_calls(binary, returns) {
        return Some(doubt);
    }
    let is_common = |count: usize, one_in: usize| count >= MIN_ODD_RETURNS && count * one_in > returns.len();
    // A program may lack frame pointers, and then pointers to its data pass for return addresses.
    if is_kernel {
        let outsiders = returns.iter().filter(|&&address| !follows_code(binary, address)).count();
        if is_common(outsiders, RETURNS_PER_OUTSIDER) {
            return Some("many of its return addresses lie outside its code");
        }
    }
    let padded = returns.iter().filter(|&&address| is_in_padding(binary, address)).count();
    is_common(padded, RETURNS_PER_PADDED).then_some("some of its return addresses lie between functions")
}

fn follows_code(binary: &Binary, address: u64) -> bool {
    binary.headers().code().any(|segment| segment.addresses.contains(&address.wrapping_sub(1)))
}

/// A longer gap may be a function whose symbol was stripped. The first byte of a function is no sign either,
/// since an interrupted address passes for a return address, and a last call may never return.
fn is_in_padding(binary: &Binary, address: u64) -> bool {
    let extent = binary.symbol_extent(address);
    extent.start < address
        && extent.end - extent.start < FUNCTION_ALIGNMENT
        && extent.end.is_multiple_of(FUNCTION_ALIGNMENT)
        && binary.symbol(address).is_none()
}

/// Judges a FreeBSD kernel by all the kernel's stacks. `base` is its own address for offset 0.
pub(super) fn doubt_from_stacks(
    kernel: &Binary,
    base: u64,
    evidence: &KernelEvidence,
) -> Option<&'static str> {
    let outermost = OutermostCount::new(kernel, base, &evidence.roots);
    if outermost.entry_points > 0 && outermost.entry_points * OUTERMOST_PER_ENTRY_POINT >= outermost.named {
        // The kernel fits, so any stray frames are those of a module that the input does not map.
        return None;
    }
    let most_calls_stray =
        evidence.stray_calls >= MIN_STRAY_CALLS && 2 * evidence.stray_calls > evidence.calls;
    // An i386 kernel can spend most of its time in its trampolines.
    let most_samples_stray = kernel.headers().machine.is_wide
        && evidence.stray_samples >= MIN_STRAY_SAMPLES
        && evidence.stray_samples > evidence.kept_samples / 2;
    if most_calls_stray || most_samples_stray {
        return Some("most kernel frames lie outside its code");
    }
    // The entry points of any other file are not known.
    let begins_elsewhere = outermost.named >= MIN_OUTERMOST && kernel.is_freebsd_kernel();
    begins_elsewhere.then_some("its stacks do not begin at the kernel's entry points")
}

/// What a kernel's symbols make of the places where stacks begin.
#[derive(Default)]
struct OutermostCount {
    named: usize,
    /// This many of the named outermost frames are entry points.
    entry_points: usize,
}

impl OutermostCount {
    /// Counts nothing on an architecture whose entry points are not known.
    fn new(kernel: &Binary, base: u64, outermost: &[u64]) -> Self {
        let mut count = Self::default();
        let machine = kernel.headers().machine;
        let is_arm64 = machine.family == Some(Family::Arm) && machine.is_wide;
        if machine.family != Some(Family::X86) && !is_arm64 {
            return count;
        }
        for (_, name) in outermost.iter().filter_map(|&offset| kernel.symbol(base.wrapping_add(offset))) {
            count.named += 1;
            count.entry_points +=
                usize::from(ENTRY_POINTS.iter().any(|entry| name.starts_with(entry.as_bytes())));
        }
        count
    }
}
