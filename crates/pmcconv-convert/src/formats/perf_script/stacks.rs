//! Turning a sample's frames into the locations of a profile.

use super::UNKNOWN;
use super::samples::TextFrame;
use crate::builder::name_table::{FileIndex, NewFrame};
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::kernel_code::{is_kernel_address, is_kernel_module};
use crate::formats::printed_names::rust_name;
use crate::limits;
use pmcconv_model::{Error, Location, base_name};
use std::borrow::Cow;

/// Names in brackets are the kernel and its modules, except for those that begin like this.
const USER_AREAS: [&str; 9] =
    ["[vdso", "[vsyscall]", "[vectors]", "[sigpage]", "[uprobes]", "[heap]", "[stack", "[anon", "[JIT"];
/// perf-map-agent joins a Java method to those that were inlined into it with this.
const JAVA_INLINING_MARK: &str = "->";

/// Returns the locations of `frames`. In both, the innermost comes first.
pub(super) fn locate(frames: &[TextFrame], builder: &mut ProfileBuilder) -> Result<Vec<Location>, Error> {
    let mut stack = Vec::with_capacity(frames.len());
    // An inlined frame names no file, but has the address of the frame that it was inlined into.
    for chain in frames.chunk_by(|inner, outer| inner.is_inlined && inner.address == outer.address) {
        let Some((outermost, inlined)) = chain.split_last() else { continue };
        let path = outermost.file.as_deref().unwrap_or_default();
        let file = if is_kernel(path, outermost.address) {
            builder.kernel_file(path)?
        } else {
            builder.user_file(path)?
        };
        let mut frames_of_file = FramesOfFile { builder, stack: &mut stack, file, path };
        for frame in inlined {
            frames_of_file.add(frame, Role::Inlined)?;
        }
        // perf also calls a function inlined when its symbol has another name, so this one never is.
        frames_of_file.add(outermost, Role::Outermost)?;
    }
    if stack.is_empty() {
        stack.push(Location::UNKNOWN);
    }
    Ok(stack)
}

/// A frame's place among those that have one address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Inlined,
    Outermost,
}

/// Adds frames of one file to a stack.
struct FramesOfFile<'a> {
    builder: &'a mut ProfileBuilder,
    stack: &'a mut Vec<Location>,
    file: FileIndex,
    path: &'a str,
}

impl FramesOfFile<'_> {
    fn add(&mut self, frame: &TextFrame, role: Role) -> Result<(), Error> {
        let Some(mut function) = frame.function.as_deref() else { return self.add_unnamed(frame.address) };
        if is_java_method(function, self.path) {
            while let Some((callers, method)) = function.rsplit_once(JAVA_INLINING_MARK) {
                self.push(NewFrame::new(self.file, method).inlined())?;
                function = callers;
            }
        }
        // Old versions of perf demangle Rust as C++.
        let name = rust_name(function).map_or(Cow::Borrowed(function), Cow::Owned);
        let mut new = NewFrame::new(self.file, &*name);
        if role == Role::Inlined {
            new = new.inlined();
        }
        if let Some(source) = &frame.source {
            new = new.line(&source.path, source.number);
        }
        self.push(new)
    }

    fn add_unnamed(&mut self, address: u64) -> Result<(), Error> {
        if self.path.is_empty() {
            return self.push(NewFrame::new(self.file, UNKNOWN));
        }
        if let Some(location) = self.builder.unnamed_frame(self.file, address) {
            self.stack.push(location);
            return Ok(());
        }
        let stand_in = format!("[{}]", base_name(self.path).trim_matches(['[', ']']));
        self.push(NewFrame::new(self.file, &stand_in))
    }

    fn push(&mut self, frame: NewFrame<'_>) -> Result<(), Error> {
        self.stack.push(self.builder.frame(frame)?);
        limits::STACK_DEPTH.check(self.stack.len())
    }
}

/// The address alone does not tell, since that of a module's frame can be an offset.
fn is_kernel(path: &str, address: u64) -> bool {
    if path.starts_with('[') {
        return !USER_AREAS.iter().any(|area| path.starts_with(area));
    }
    let name = base_name(path);
    let is_of_freebsd = path == "kernel" || path.starts_with("/boot/");
    is_kernel_address(address) || is_kernel_module(name) || is_of_freebsd || name.starts_with("vmlinux")
}

/// In other languages an arrow is part of a name, as in `operator->`.
fn is_java_method(function: &str, path: &str) -> bool {
    let name = base_name(path);
    name.starts_with("perf-")
        && name.ends_with(".map")
        && function.contains("::")
        && !function.contains(' ')
        && !function.contains("operator->")
}
