//! The words by which both styles of dump name records and events.

use foldhash::HashMap;
use pmclog::{CounterId, Record};

/// The name of the event that each counter was last allocated for. The names are safe to print.
pub(super) type CounterEvents = HashMap<CounterId, String>;

/// Returns pmcstat's word for a record. It has none for a prefix, or for a type that it does not know.
pub(super) fn keyword(record: &Record<'_>) -> &'static str {
    match record {
        Record::Initialize(_) => "initlog",
        Record::CloseLog => "closelog",
        Record::DropNotify(_) => "drop",
        Record::Allocate(allocate) if allocate.name.is_some() => "allocatedyn",
        Record::Allocate(_) => "allocate",
        Record::Attach { .. } => "attach",
        Record::Detach { .. } => "detach",
        Record::CallChain(_) => "callchain",
        Record::PcSample { .. } => "sample",
        Record::ContextSwitch { .. } => "cswval",
        Record::ProcessTotal { .. } => "exitval",
        Record::Exec { .. } => "exec",
        Record::Fork { .. } => "fork",
        Record::Exit { .. } => "exit",
        Record::UserData(_) => "userdata",
        Record::MapIn { .. } => "map-in",
        Record::MapOut { .. } => "map-out",
        Record::ProcessCreate { .. } => "create",
        Record::ThreadCreate { .. } => "thr-create",
        Record::ThreadExit { .. } => "thr-exit",
        Record::Prefix(_) => "prefix",
        _ => "unknown",
    }
}
