//! Signs of which file a binary is, and of whether it is the one that ran.

use crate::binary::Binary;
use crate::byte_path::base_name;
use crate::calls::count_calls;
use crate::headers::with_file;
use object::{FileFlags, Object, elf};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

/// Files are compared in pieces of this size.
const READ_LEN: usize = 64 << 10;
/// The names of the run-time linkers of glibc and musl start with one of these.
const LINUX_LINKERS: [&[u8]; 4] = [b"ld-linux", b"ld-musl", b"ld-lsb", b"ld64.so"];

impl Binary {
    /// Whether it is a Linux program, by its ELF brand, its ABI note or the name of its run-time linker.
    pub fn is_for_linux(&self) -> bool {
        let headers = self.headers();
        let linker_name = base_name(headers.interpreter.as_deref().unwrap_or_default());
        if LINUX_LINKERS.iter().any(|name| linker_name.starts_with(name)) {
            return true;
        }
        match with_file(self.path(), |file| file.flags()) {
            Ok(FileFlags::Elf { os_abi, .. }) if os_abi == elf::ELFOSABI_GNU => true,
            Ok(FileFlags::Elf { os_abi, .. }) if os_abi == elf::ELFOSABI_FREEBSD => false,
            _ => headers.sections.iter().any(|section| section.name == b".note.ABI-tag"),
        }
    }

    /// Whether a call instruction ends just before `address`. It is `None` if the file has no code to tell by.
    pub fn follows_call(&self, address: u64) -> Option<bool> {
        let count = count_calls(self.path(), self.headers(), &[address])?;
        (count.judged > 0).then_some(count.calls > 0)
    }

    /// Whether `other` has the same build id or, for want of ids, the same bytes.
    pub(crate) fn is_same_build(&self, other: &Self) -> bool {
        let own_id = &self.headers().build_id;
        let other_id = &other.headers().build_id;
        if own_id.is_empty() && other_id.is_empty() {
            have_same_bytes(self.path(), other.path()).unwrap_or(false)
        } else {
            own_id == other_id
        }
    }
}

fn have_same_bytes(first: &Path, second: &Path) -> io::Result<bool> {
    if first.metadata()?.len() != second.metadata()?.len() {
        return Ok(false);
    }
    let mut first = BufReader::with_capacity(READ_LEN, File::open(first)?);
    let mut second = File::open(second)?;
    let mut buffer = vec![0; READ_LEN];
    loop {
        let piece = first.fill_buf()?;
        let len = piece.len();
        if len == 0 {
            return Ok(true);
        }
        second.read_exact(&mut buffer[..len])?;
        if *piece != buffer[..len] {
            return Ok(false);
        }
        first.consume(len);
    }
}
