//! Recognising idle time by its stack, for inputs that do not say which threads are idle.

use crate::profile::image::{Image, Presence};
use crate::profile::location::Location;
use crate::profile::symbols::{Function, Naming};
use crate::profile::tables::Profile;

/// A kernel runs these only when a CPU has nothing to do. The inner ones are listed too, because a stack
/// that is cut short lacks the outer ones.
const IDLE_LOOPS: &[&str] = &[
    // These are FreeBSD's.
    "sched_idletd",
    "sched_ule_idletd",
    "sched_4bsd_idletd",
    "cpu_idle",
    "cpu_idle_acpi",
    "cpu_idle_amdc1e",
    "cpu_idle_hlt",
    "cpu_idle_mwait",
    "cpu_idle_spin",
    "acpi_cpu_c1",
    "acpi_cpu_idle",
    "acpi_cpu_idle_mwait",
    // These are Linux's.
    "cpu_startup_entry",
    "do_idle",
    "cpu_idle_loop",
    "cpu_idle_poll",
    "cpuidle_idle_call",
    "cpuidle_enter",
    "cpuidle_enter_state",
    "default_idle_call",
    "default_idle",
    "arch_cpu_idle",
    "acpi_idle_do_entry",
    "acpi_idle_enter",
    "intel_idle",
    "mwait_idle",
    "poll_idle",
];

/// These are the idle loops of illumos and macOS. Such plain names count only in a kernel's file.
const PLAINLY_NAMED_IDLE_LOOPS: &[&str] = &["idle", "idle_thread", "processor_idle", "machine_idle"];

/// Tells the kernel's idle loop from other functions, which include a program's of the same name.
#[derive(Clone, Copy)]
pub(super) struct IdleLoops {
    /// Whether the input marks kernel frames though it names no files, as annotated folded stacks do.
    marks_kernel_frames: bool,
    /// Whether the input has only addresses, so that a file which names them may be a kernel or a program.
    has_bare_addresses: bool,
}

impl IdleLoops {
    pub fn of(profile: &Profile) -> Self {
        let mut without_path = profile.images.iter().filter(|image| image.path.is_empty());
        let has_files = profile.images.iter().any(|image| image.presence == Presence::Found);
        Self {
            marks_kernel_frames: without_path.any(|image| image.is_kernel && has_names_from_input(image)),
            has_bare_addresses: has_files && !profile.holds.processes,
        }
    }

    /// Whether `function`, which is at `location` in `image`, is an idle loop.
    pub fn contains(self, function: &Function, location: Location, image: &Image) -> bool {
        let is_kernel = location.is_kernel() || image.is_kernel;
        if !is_kernel && !image.path.is_empty() && !self.has_bare_addresses {
            return false;
        }
        if is_kernel && !image.path.is_empty() && PLAINLY_NAMED_IDLE_LOOPS.contains(&&*function.name) {
            return true;
        }
        // DTrace puts the module before a name.
        if let Some((module, name)) = function.name.split_once('`') {
            return (is_kernel || is_kernel_module(module)) && is_idle_name(name);
        }
        // A frame has one mark at most, so an inlined one may be the kernel's.
        let is_marked_as_user = self.marks_kernel_frames && !is_kernel && !function.is_inlined;
        !is_marked_as_user && is_idle_name(&function.name)
    }
}

/// Whether the input gave the image any name. Such names are numbered from offset 0, so one probe tells.
fn has_names_from_input(image: &Image) -> bool {
    let mut is_listed = false;
    if let Some(symbols) = &image.symbols {
        symbols.functions(&[0], Naming::default(), &mut |_, _| is_listed = true);
    }
    is_listed
}

fn is_kernel_module(module: &str) -> bool {
    module.starts_with("kernel") || module.starts_with("vmlinux") || module.ends_with(".ko")
}

/// A name may be followed by an offset (`+0x1f`), a compiler's suffix (`.isra.0`) or a source line.
fn is_idle_name(name: &str) -> bool {
    let end = name.bytes().position(|byte| matches!(byte, b'+' | b'.' | b' ')).unwrap_or(name.len());
    IDLE_LOOPS.contains(&&name[..end])
}
