//! Turning the location ids of a sample into a stack.

use super::tables::{ListedLocation, Tables};
use crate::builder::name_table::{FileIndex, NewFrame};
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::kernel_code::{is_kernel_address, is_kernel_module};
use crate::formats::pprof::proto;
use crate::input::damage::Damage;
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Diagnostic, Error, Location, base_name};
use std::ops::Range;

/// Gives frames to each location when a sample first uses it.
pub(super) struct Frames<'a> {
    tables: &'a Tables,
    /// The frames of one location after another, each innermost first.
    frames: Vec<Location>,
    /// Where each location's frames are, by its id.
    ranges: HashMap<u64, Range<u32>>,
    files: HashMap<FileKey, FileIndex>,
    stack: Vec<Location>,
    unnamed_locations: usize,
}

/// Code without a mapping gets one file for the kernel, and one for programs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FileKey {
    mapping_id: u64,
    has_kernel_address: bool,
}

impl<'a> Frames<'a> {
    pub fn new(tables: &'a Tables) -> Self {
        Self {
            tables,
            frames: Vec::new(),
            ranges: HashMap::default(),
            files: HashMap::default(),
            stack: Vec::new(),
            unnamed_locations: 0,
        }
    }

    /// Returns a stack, innermost frame first. A missing entry gives a frame without a name.
    pub fn stack(
        &mut self,
        location_ids: &[u64],
        builder: &mut ProfileBuilder,
        damage: &mut Damage,
    ) -> Result<&[Location], Error> {
        self.stack.clear();
        for &id in location_ids {
            let range = match self.ranges.get(&id) {
                Some(range) => range.clone(),
                None => self.add_location(id, builder, damage)?,
            };
            self.stack.extend_from_slice(&self.frames[range.start as usize..range.end as usize]);
            limits::STACK_DEPTH.check(self.stack.len())?;
        }
        if self.stack.is_empty() {
            self.stack.push(Location::UNKNOWN);
        }
        Ok(&self.stack)
    }

    /// Returns a note if the file gives only addresses for some locations.
    pub fn unnamed_note(&self) -> Option<Diagnostic> {
        (self.unnamed_locations > 0).then(|| {
            Diagnostic::note(format!(
                "the file names no function for {} of its {} locations; `pprof -proto PROGRAM FILE` can add \
                 the names",
                self.unnamed_locations,
                self.ranges.len()
            ))
        })
    }

    fn add_location(
        &mut self,
        id: u64,
        builder: &mut ProfileBuilder,
        damage: &mut Damage,
    ) -> Result<Range<u32>, Error> {
        limits::ADDRESSES.check(self.ranges.len() + 1)?;
        let start = self.frames.len() as u32;
        if let Some(location) = self.tables.locations.get(&id) {
            self.add_frames(location, builder, damage)?;
        } else {
            damage.add(format_args!("location {id} is missing, so a frame is unknown"), 0);
            self.frames.push(Location::UNKNOWN);
        }
        let range = start..self.frames.len() as u32;
        self.ranges.insert(id, range.clone());
        Ok(range)
    }

    fn add_frames(
        &mut self,
        location: &ListedLocation,
        builder: &mut ProfileBuilder,
        damage: &mut Damage,
    ) -> Result<(), Error> {
        let tables = self.tables;
        let file = self.file_of(location, builder, damage)?;
        let unnamed = match tables.mappings.get(&location.mapping_id) {
            Some(mapping) if mapping.filename != 0 => {
                let offset = file_offset(mapping, location.address).unwrap_or(0);
                builder.unnamed_frame(file, offset).or(builder.unnamed_frame(file, 0))
            }
            _ => Some(Location::unmapped(location.address).in_kernel(is_kernel_address(location.address))),
        };
        let unnamed = unnamed.unwrap_or(Location::UNKNOWN);

        let lines = tables.lines_of(location);
        if lines.is_empty() {
            self.unnamed_locations += 1;
            self.frames.push(unnamed);
        }
        for (index, line) in lines.iter().enumerate() {
            let Some(function) = tables.functions.get(&line.function_id) else {
                if line.function_id != 0 {
                    let id = line.function_id;
                    damage.add(format_args!("function {id} is missing, so a frame has no name"), 0);
                }
                self.frames.push(unnamed);
                continue;
            };
            let name = tables.strings.bytes_or_empty(function.name, damage);
            if name.is_empty() {
                self.frames.push(unnamed);
                continue;
            }
            let mut frame = NewFrame::new(file, name);
            // Each function is inlined into that of the next line.
            if index + 1 < lines.len() {
                frame = frame.inlined();
            }
            let source_path =
                String::from_utf8_lossy(tables.strings.bytes_or_empty(function.filename, damage));
            if !source_path.is_empty() {
                frame = frame.line(&source_path, u32::try_from(line.line).unwrap_or(0));
            }
            self.frames.push(builder.frame(frame)?);
        }
        Ok(())
    }

    fn file_of(
        &mut self,
        location: &ListedLocation,
        builder: &mut ProfileBuilder,
        damage: &mut Damage,
    ) -> Result<FileIndex, Error> {
        let mapping_id = location.mapping_id;
        let key = FileKey { mapping_id, has_kernel_address: is_kernel_address(location.address) };
        if let Some(&file) = self.files.get(&key) {
            return Ok(file);
        }
        let mapping = self.tables.mappings.get(&mapping_id);
        if mapping.is_none() && mapping_id != 0 {
            damage.add(format_args!("mapping {mapping_id} is missing, so a frame's file is unknown"), 0);
        }
        let path = self.tables.strings.bytes_or_empty(mapping.map_or(0, |it| it.filename), damage);
        let is_kernel = is_kernel_code(&String::from_utf8_lossy(path), key.has_kernel_address);
        let file = if is_kernel { builder.kernel_file(path)? } else { builder.user_file(path)? };
        self.files.insert(key, file);
        Ok(file)
    }
}

fn file_offset(mapping: &proto::Mapping, address: u64) -> Option<u64> {
    address.checked_sub(mapping.memory_start)?.checked_add(mapping.file_offset)
}

/// The format does not mark the kernel's code. A module's addresses may count from 0, so paths tell too.
fn is_kernel_code(path: &str, has_kernel_address: bool) -> bool {
    let name = base_name(path);
    // Linux maps this page of its own for programs to run.
    if name == "[vsyscall]" {
        return false;
    }
    let is_freebsd_kernel = path == "kernel" || (name == "kernel" && path.starts_with("/boot/"));
    let is_linux_kernel = name.starts_with("[kernel.kallsyms]") || name.starts_with("vmlinux");
    has_kernel_address || is_kernel_module(name) || is_freebsd_kernel || is_linux_kernel
}
