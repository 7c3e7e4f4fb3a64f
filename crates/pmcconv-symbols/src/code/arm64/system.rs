//! System instructions: hints, moves to and from system registers, and the upkeep of caches and TLBs.
//!
//! yaxpeax-arm prints most of these as numbers, and some with the wrong register, so they are decoded here.

use super::names::{self, Selector};
use yaxpeax_arm::armv8::a64::{Operand, SizeCode};

/// Every system instruction starts with these ten bits.
const SYSTEM_GROUP: u32 = 0b11_0101_0100;
/// The `CRn` of hints, and of writes to a field of the processor's state.
const HINT: u8 = 2;
const STATE_FIELD: u8 = 4;
/// The `op1` of hints.
const HINT_OP1: u8 = 3;

/// The fields of a system instruction, under the names that the architecture's manual gives them.
struct Fields {
    is_read: bool,
    op0: u8,
    op1: u8,
    crn: u8,
    crm: u8,
    op2: u8,
    rt: u16,
}

impl Fields {
    fn of(word: u32) -> Option<Self> {
        let bits = |lowest: u32, count: u32| (word >> lowest) & ((1 << count) - 1);
        if bits(22, 10) != SYSTEM_GROUP {
            return None;
        }
        Some(Self {
            is_read: bits(21, 1) == 1,
            op0: bits(19, 2) as u8,
            op1: bits(16, 3) as u8,
            crn: bits(12, 4) as u8,
            crm: bits(8, 4) as u8,
            op2: bits(5, 3) as u8,
            rt: bits(0, 5) as u16,
        })
    }

    fn selector(&self) -> Selector {
        [self.op0, self.op1, self.crn, self.crm, self.op2]
    }

    fn register(&self) -> Operand {
        Operand::Register(SizeCode::X, self.rt)
    }
}

/// The text of a system instruction. Barriers, unnamed operations and all other instructions give `None`.
pub(super) fn text(word: u32) -> Option<String> {
    let fields = Fields::of(word)?;
    match fields {
        Fields { op0: 2 | 3, .. } => Some(register_move(&fields)),
        Fields { is_read: true, .. } => None,
        Fields { op0: 1, .. } => operation(&fields),
        Fields { op1: HINT_OP1, crn: HINT, rt: super::ZERO_REGISTER, .. } => Some(hint(&fields)),
        Fields { crn: STATE_FIELD, rt: super::ZERO_REGISTER, .. } => state_change(&fields),
        _ => None,
    }
}

fn register_move(fields: &Fields) -> String {
    let Fields { op0, op1, crn, crm, op2, .. } = fields;
    let name = match names::system_register(fields.selector()) {
        Some(name) => name.to_owned(),
        None => format!("s{op0}_{op1}_c{crn}_c{crm}_{op2}"),
    };
    let register = fields.register();
    if fields.is_read { format!("mrs {register}, {name}") } else { format!("msr {name}, {register}") }
}

fn operation(fields: &Fields) -> Option<String> {
    if let Some(name) = names::operation_on_all(fields.selector()) {
        return Some(name.to_owned());
    }
    let name = names::operation_on_register(fields.selector())?;
    Some(format!("{name}, {}", fields.register()))
}

fn hint(fields: &Fields) -> String {
    let number = (fields.crm << 3) | fields.op2;
    names::hint(number).map_or_else(|| format!("hint #{number:#x}"), str::to_owned)
}

fn state_change(fields: &Fields) -> Option<String> {
    if let Some(name) = names::flag_operation(fields.selector()) {
        return Some(name.to_owned());
    }
    let name = names::state_field(fields.op1, fields.op2)?;
    Some(format!("msr {name}, #{:#x}", fields.crm))
}
