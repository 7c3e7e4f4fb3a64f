//! The parts of a frame, and which frames are the kernel's.

use crate::formats::kernel_code::is_kernel_address;

/// These are the kernels of FreeBSD and macOS, illumos, older macOS and Linux.
const KERNELS: [&str; 5] = ["kernel", "unix", "genunix", "mach_kernel", "vmlinux"];

/// A line such as ``zfs.ko`zfs_read+0x2c1``, without its offset.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    /// This is empty if dtrace knew of no module at the address.
    pub module: &'a str,
    /// This is an address if dtrace knew of no function.
    pub function: &'a str,
}

/// The functions that one frame names.
pub(super) struct InlineChain<'a> {
    pub outer: &'a str,
    /// Each is inlined into the one before it.
    pub inlined: Vec<&'a str>,
}

impl<'a> Frame<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (module, place) = text.split_once('`').unwrap_or(("", text));
        let function = match place.rsplit_once('+') {
            Some((function, offset)) if is_address(offset) && !function.is_empty() => function,
            _ => place,
        };
        Self { module, function }
    }

    /// Returns the function and those inlined into it, which Java's symbol maps join as `outer->inner`.
    pub fn split_inlined(&self) -> InlineChain<'a> {
        match self.function.split_once("->") {
            Some((outer, inlined)) if !self.has_own_arrow(outer) => {
                InlineChain { outer, inlined: inlined.split("->").collect() }
            }
            _ => InlineChain { outer: self.function, inlined: Vec::new() },
        }
    }

    /// In C++ and Rust an arrow is an operator, or part of a type such as `decltype(a->b)`.
    fn has_own_arrow(&self, before_arrow: &str) -> bool {
        let is_in_brackets = before_arrow.matches('(').count() > before_arrow.matches(')').count();
        is_in_brackets || self.function.contains("operator->") || self.function.contains(" ->")
    }

    fn is_in_kernel_module(&self) -> bool {
        // macOS adds the build to its kernel's name, as in `kernel.release.t6000`.
        let stem = self.module.split('.').next().unwrap_or_default();
        (KERNELS.contains(&stem) && !self.is_in_library()) || self.module.ends_with(".ko")
    }

    fn is_in_library(&self) -> bool {
        self.module == "dyld" || self.module.split('.').skip(1).any(|part| matches!(part, "so" | "dylib"))
    }

    /// Whether the frame alone shows that it is the kernel's.
    pub fn is_plainly_kernel(&self) -> bool {
        self.is_in_kernel_module() || parse_address(self.function).is_some_and(is_kernel_address)
    }
}

/// Returns how many frames of one printed stack, from the innermost, are the kernel's.
///
/// A stack is all the kernel's or not at all, and that is how a module such as illumos's `zfs` is told
/// from the program of that name. Only text that has lost its blank lines has both kinds together.
pub(super) fn kernel_depth(stack: &[Frame<'_>]) -> usize {
    if stack.iter().any(Frame::is_in_library) {
        stack.iter().rposition(Frame::is_in_kernel_module).map_or(0, |outermost| outermost + 1)
    } else if stack.iter().any(Frame::is_plainly_kernel) {
        stack.len()
    } else {
        0
    }
}

pub(super) fn is_address(text: &str) -> bool {
    parse_address(text).is_some()
}

fn parse_address(text: &str) -> Option<u64> {
    u64::from_str_radix(text.strip_prefix("0x")?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arrow_parts_java_methods() {
        let chain = Frame::parse("A::run(I)V->B::step->C::add").split_inlined();
        assert_eq!(chain.outer, "A::run(I)V");
        assert_eq!(chain.inlined, ["B::step", "C::add"]);
    }

    #[test]
    fn an_arrow_of_cpp_or_rust_makes_no_frames() {
        for name in ["g(decltype({parm#1}->x))", "Ptr::operator->() const", "call<fn() -> u8>"] {
            assert_eq!(Frame::parse(name).split_inlined().outer, name);
        }
    }
}
