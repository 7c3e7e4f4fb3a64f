//! A record as `pmcstat -R` prints it.

use super::words::{CounterEvents, keyword};
use crate::formats::dump::line::text;
use crate::formats::hwpmc::event_names::cpu_type_name;
use pmclog::{Allocate, CallChain, ExecAddress, Initialize, Record};
use std::io::{self, Write};

/// Writes nothing for a record that pmcstat does not print.
pub(super) fn write_record(
    record: &Record<'_>,
    events: &CounterEvents,
    sink: &mut impl Write,
) -> io::Result<()> {
    let fields = match *record {
        Record::Initialize(Initialize { version, cpu_type, .. }) => {
            format!("{:#x} \"{}\"", version.0, cpu_type_name(cpu_type).unwrap_or("unknown"))
        }
        Record::CloseLog | Record::DropNotify(_) => String::new(),
        Record::Allocate(Allocate { counter, flags, .. }) => {
            let event = events.get(&counter).map_or("", String::as_str);
            format!("{:#x} \"{event}\" {flags:#x}", counter.0)
        }
        Record::Attach { counter, pid, path } => format!("{:#x} {pid} \"{}\"", counter.0, text(path)),
        Record::Detach { counter, pid } => format!("{:#x} {pid}", counter.0),
        Record::CallChain(ref chain) => return write_call_chain(chain, sink),
        Record::PcSample { counter, pid, address, user_mode } => {
            format!("{:#x} {pid} {address:#x} {}", counter.0, mode_letter(user_mode))
        }
        Record::ContextSwitch { counter, pid, value, .. } | Record::ProcessTotal { counter, pid, value } => {
            format!("{:#x} {pid} {}", counter.0, value as i64)
        }
        Record::Exec { counter, pid, address: ExecAddress::Entry(entry), path } => {
            format!("{:#x} {pid} {entry:#x} \"{}\"", counter.0, text(path))
        }
        Record::Exec { counter, pid, address: ExecAddress::Bases { interpreter, program }, path } => {
            format!("{:#x} {pid} {interpreter:#x} {program:#x} \"{}\"", counter.0, text(path))
        }
        Record::Fork { parent, child } => format!("{parent} {child}"),
        Record::Exit { pid } => pid.to_string(),
        Record::UserData(value) => format!("{value:#x}"),
        Record::MapIn { pid, start, path, .. } => format!("{pid} {start:#x} \"{}\"", text(path)),
        Record::MapOut { pid, start, end } => format!("{pid} {start:#x} {end:#x}"),
        Record::ProcessCreate { pid, flags, name } => format!("{pid} {flags:x} \"{}\"", text(name)),
        Record::ThreadCreate { tid, pid, flags, name } => format!("{tid} {pid} {flags:x} \"{}\"", text(name)),
        Record::ThreadExit { tid } => tid.to_string(),
        _ => return Ok(()),
    };
    writeln!(sink, "{:<9} {fields}", keyword(record))
}

fn write_call_chain(chain: &CallChain<'_>, sink: &mut impl Write) -> io::Result<()> {
    let depth = chain.addresses.len();
    let mode = mode_letter(chain.user_mode);
    writeln!(sink, "callchain {} {:#x} {} {depth} {mode}", chain.pid, chain.counter.0, chain.cpu)?;
    for address in chain.addresses.iter() {
        writeln!(sink, "...       {address:#x}")?;
    }
    Ok(())
}

/// Returns `u` for user mode, and `s` for system mode.
fn mode_letter(user_mode: bool) -> char {
    if user_mode { 'u' } else { 's' }
}
