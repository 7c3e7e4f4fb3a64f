//! Which run-time linker an exec loaded. A log gives its address, but not its path.

use super::recording::Recording;
use crate::formats::hwpmc::kept_record::RecordBody;
use crate::history::RawTime;
use crate::input::strings::StringId;
use foldhash::HashMap;
use pmcconv_symbols::{Binary, Family, Machine};
use pmclog::ExecAddress;

const NATIVE_LINKER: &[u8] = b"/libexec/ld-elf.so.1";
const NATIVE_LINKER_32: &[u8] = b"/libexec/ld-elf32.so.1";
/// This stands for a linker that is not known. It names no file, so it gives no names.
pub(super) const UNKNOWN_LINKER: &[u8] = b"[run-time linker]";

/// Other systems' files lie in folders of this one.
const COMPAT: &[u8] = b"/compat/";
const COMPAT_LINUX: &[u8] = b"/compat/linux";

/// The system and word size that a program was built for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Abi {
    /// It is FreeBSD's, with the kernel's word size.
    Native,
    /// It is FreeBSD's, with 32 bits under a 64-bit kernel.
    Native32,
    Linux,
}

impl Abi {
    fn of_c_library(path: &[u8]) -> Option<Self> {
        if path.ends_with(b"/lib32/libc.so.7") {
            Some(Self::Native32)
        } else if path.ends_with(b"/libc.so.7") {
            Some(Self::Native)
        } else if path.ends_with(b"/libc.so.6") {
            Some(Self::Linux)
        } else {
            None
        }
    }
}

/// Where a program's run-time linker may be.
pub(super) struct LinkerSearch {
    /// The kernel tries these in order. There is at least one.
    pub paths: Vec<Vec<u8>>,
    /// A linker has the word size of its program.
    pub is_wide: bool,
}

impl LinkerSearch {
    /// Returns the search for the linker that a program asks for, unless the program is static.
    pub fn of_program(program: &Binary, path: &[u8], machine: Machine) -> Option<Self> {
        let asked = program.headers().interpreter.as_deref()?;
        let is_wide = program.headers().machine.is_wide;
        let is_native = asked == NATIVE_LINKER || (asked.is_empty() && !program.is_for_linux());
        if is_native {
            let abi = if machine.is_wide && !is_wide { Abi::Native32 } else { Abi::Native };
            return Some(Self::usual(Some(abi), machine));
        }
        let paths = if asked.is_empty() {
            // A debug file does not keep the path.
            vec![UNKNOWN_LINKER.into()]
        } else if program.is_for_linux() {
            vec![[linux_folder(path), asked].concat(), asked.into()]
        } else {
            vec![asked.into()]
        };
        Some(Self { paths, is_wide })
    }

    /// Returns the search for the linker that all programs of an ABI have. Linux has no such linker.
    pub fn usual(abi: Option<Abi>, machine: Machine) -> Self {
        let only = |path: &[u8]| Self { paths: vec![path.into()], is_wide: machine.is_wide };
        match abi {
            Some(Abi::Native) => only(NATIVE_LINKER),
            // A 32-bit jail has its linker at the native path.
            Some(Abi::Native32) => {
                Self { paths: vec![NATIVE_LINKER_32.into(), NATIVE_LINKER.into()], is_wide: false }
            }
            Some(Abi::Linux) | None => only(UNKNOWN_LINKER),
        }
    }
}

/// Returns the folder that stands for a Linux program's `/`, such as `/compat/ubuntu` for one that lies there.
fn linux_folder(program: &[u8]) -> &[u8] {
    let name_len = program.strip_prefix(COMPAT).and_then(|rest| memchr::memchr(b'/', rest));
    name_len.map_or(COMPAT_LINUX, |len| &program[..COMPAT.len() + len])
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ExecId {
    pub pid: i32,
    pub time: RawTime,
}

/// What a recording shows of the ABIs of its programs, for those whose files are missing.
pub(super) struct AbiClues {
    machine: Machine,
    /// This has the ABI of the C library that was mapped after each exec.
    c_libraries: HashMap<ExecId, Abi>,
}

/// A C library that a process maps later on.
struct LaterLibrary {
    abi: Abi,
    /// This is the path of the exec before it, once that is known. Several counters can report that exec.
    program: Option<StringId>,
}

impl AbiClues {
    pub fn new(recording: &Recording<'_>) -> Self {
        let mut c_libraries = HashMap::default();
        let mut later_by_pid = HashMap::default();
        for record in recording.records.iter().rev() {
            match record.body {
                RecordBody::MapIn(map_in) => {
                    if let Some(abi) = Abi::of_c_library(recording.scanned.strings.bytes(map_in.path)) {
                        later_by_pid.insert(map_in.pid, LaterLibrary { abi, program: None });
                    }
                }
                RecordBody::ExecAtEntry { exec, .. } | RecordBody::ExecWithBases { exec, .. } => {
                    if let Some(later) = later_by_pid.get_mut(&exec.pid)
                        && *later.program.get_or_insert(exec.path) == exec.path
                    {
                        c_libraries.insert(ExecId { pid: exec.pid, time: record.time }, later.abi);
                    } else {
                        later_by_pid.remove(&exec.pid);
                    }
                }
                RecordBody::Fork { child: pid, .. } | RecordBody::Exit { pid } => {
                    later_by_pid.remove(&pid);
                }
                _ => {}
            }
        }
        Self { machine: recording.machine, c_libraries }
    }

    /// Returns the ABI of the program at `path`, if anything tells it.
    pub fn abi_of(&self, exec: ExecId, path: &[u8], address: ExecAddress) -> Option<Abi> {
        let c_library = self.c_libraries.get(&exec).copied();
        let is_entry = matches!(address, ExecAddress::Entry(_));
        let linker_address = match address {
            ExecAddress::Bases { interpreter, .. } => interpreter,
            ExecAddress::Entry(entry) => entry,
        };
        // amd64 loads every 64-bit linker above 4 GiB. Other machines need not.
        let is_amd64 = self.machine.family == Some(Family::X86) && self.machine.is_wide;
        let is_narrow = is_amd64 && u32::try_from(linker_address).is_ok();
        let native = if is_narrow { Abi::Native32 } else { Abi::Native };
        match c_library {
            Some(Abi::Native) => Some(native),
            // An entry address is a clue too, since a linker is mapped only if its own entry point fits it.
            None if is_entry && !path.starts_with(COMPAT) => Some(native),
            _ => c_library,
        }
    }
}
