//! A log and its root, in which every function, process, thread, event and file has a hostile name.

use crate::shell::{Run, command};
use anyhow::Result;
use pmclog::{
    Allocate, ByteOrder, CallChain, CounterId, Generation, Initialize, Layout, Record, Stamp, WordSize,
    Writer,
};
use std::fs;
use std::path::{Path, PathBuf};

/// Each fits the 19 bytes of a process's name. `safety.js` looks for the elements that they would make.
pub const NAMES: [&str; 12] = [
    "<img src=x>",
    "<svg onload=f()>",
    "</script><x-made>",
    "<!--<script>",
    "\"'><x-made a=\"",
    "</title><x-made>",
    "__proto__",
    "constructor",
    "{{script}}{{data}}",
    "%s%n$&${x}\\&lt",
    "$(f)`f`(a+[#=",
    "left\u{202e}right",
];

/// Each function has one line of this file, and the text of that line is its name.
const SOURCE_FILE: &str = "<img src=x>.c";

const CALL: &str = if cfg!(target_arch = "aarch64") { "bl" } else { "call" };
const CODE_START: u64 = 0x40_0000;
const FUNCTION_SIZE: u64 = 16;
const TICKS_PER_SECOND: u64 = 1000;
const FIRST_PID: i32 = 100;
const FIRST_TID: u32 = 100_000;
/// Each process has this many samples of each event, a tick apart.
const ROUNDS: usize = 20;

pub struct HostileLog {
    pub log: PathBuf,
    pub root: PathBuf,
}

pub fn write(folder: &Path) -> Result<HostileLog> {
    let root = folder.join("root");
    fs::create_dir_all(&root)?;
    let program = build_program(folder)?;
    fs::write(root.join(SOURCE_FILE), NAMES.join("\n"))?;
    for name in NAMES {
        write_with_folders(&root.join(name), &program)?;
    }
    let log = folder.join("<img src=x>\"'$(f)</script><x-made>.pmc");
    write_with_folders(&log, &log_bytes()?)?;
    Ok(HostileLog { log, root })
}

/// The slash of a closing tag puts a folder in the path.
fn write_with_folders(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    Ok(fs::write(path, bytes)?)
}

/// An ELF file that has one function for each name. An assembler would not take them, so objcopy renames them.
fn build_program(folder: &Path) -> Result<Vec<u8>> {
    let source = folder.join("program.s");
    let program = folder.join("program");
    let mut assembly = format!(".file 1 \"{SOURCE_FILE}\"\n");
    let mut rename = command!("objcopy", program);
    for (number, name) in NAMES.iter().enumerate() {
        let symbol = format!("f{number}");
        let line = number + 1;
        // The call puts the function's name into the text of an instruction.
        assembly += &format!(
            ".type {symbol}, %function\n.size {symbol}, {FUNCTION_SIZE}\n{symbol}:\n.loc 1 {line}\n\
             {CALL} {symbol}\n.balign {FUNCTION_SIZE}\n"
        );
        rename.arg("--redefine-sym").arg(format!("{symbol}={name}"));
    }
    fs::write(&source, assembly)?;
    let placement = format!("-Wl,-Ttext={CODE_START:#x},--entry={CODE_START:#x},--build-id=none");
    command!("cc", "-nostdlib", "-static", placement, "-o", program, source).text()?;
    rename.text()?;
    Ok(fs::read(program)?)
}

fn log_bytes() -> Result<Vec<u8>> {
    let layout = Layout::new(Generation::B10, ByteOrder::Little, WordSize::Eight);
    let mut writer = Writer::new(Vec::new(), layout);
    let mut initialize = Initialize::new(layout.generation);
    initialize.tick_hz = TICKS_PER_SECOND;
    initialize.cpu_id = NAMES[0].as_bytes();
    writer.write(Stamp::Ticks(0), &Record::Initialize(initialize))?;
    for (number, name) in (0..).zip(NAMES) {
        for record in naming_records(number, name) {
            writer.write(Stamp::Ticks(0), &record)?;
        }
    }

    let name_count = NAMES.len() as u16;
    let mut tick = 0;
    for _ in 0..ROUNDS {
        for event in 0..name_count {
            for process in 0..name_count {
                // Each function calls the one before it, so that all have callers and callees.
                let stack = [address_in(process), address_in((process + 1) % name_count)];
                let mut sample = CallChain::new(CounterId(event.into()), pid(process), &stack);
                sample.tid = Some(tid(process));
                sample.cpu = process % 2;
                sample.user_mode = true;
                tick += 1;
                writer.write(Stamp::Ticks(tick), &Record::CallChain(sample))?;
            }
        }
    }
    writer.write(Stamp::Ticks(tick), &Record::CloseLog)?;
    Ok(writer.into_inner())
}

/// The records that give one name to an event, a process, its thread and its file.
fn naming_records(number: u16, name: &str) -> [Record<'_>; 4] {
    let name = name.as_bytes();
    let counter = CounterId(number.into());
    [
        Record::Allocate(Allocate { counter, event: number.into(), flags: 0, rate: 1, name: Some(name) }),
        Record::ProcessCreate { pid: pid(number), flags: 0, name },
        Record::ThreadCreate { tid: tid(number), pid: pid(number), flags: 0, name },
        Record::MapIn { pid: pid(number), start: CODE_START, page_shift: 0, path: name },
    ]
}

fn pid(number: u16) -> i32 {
    FIRST_PID + i32::from(number)
}

fn tid(number: u16) -> u32 {
    FIRST_TID + u32::from(number)
}

fn address_in(function: u16) -> u64 {
    CODE_START + u64::from(function) * FUNCTION_SIZE + FUNCTION_SIZE / 2
}
