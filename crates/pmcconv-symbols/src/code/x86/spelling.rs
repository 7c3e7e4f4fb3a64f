//! Writing x86 instructions as llvm-objdump does, which is FreeBSD's objdump.
//!
//! iced-x86 follows the GNU assembler and Intel's XED, so this file has the differences from those.

use crate::code::Syntax;
use iced_x86::{
    Code, FormatMnemonicOptions, Formatter, GasFormatter, Instruction, IntelFormatter, MemorySizeOptions,
    Mnemonic, OpKind, Register,
};

pub(super) struct Speller {
    syntax: Syntax,
    formatter: Box<dyn Formatter>,
}

impl Speller {
    pub fn new(syntax: Syntax) -> Self {
        let mut formatter: Box<dyn Formatter> = match syntax {
            Syntax::Att => Box::new(GasFormatter::new()),
            Syntax::Intel => Box::new(IntelFormatter::new()),
        };
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_small_hex_numbers_in_decimal(false);
        options.set_branch_leading_zeros(false);
        options.set_show_branch_size(false);
        options.set_rip_relative_addresses(true);
        options.set_space_after_operand_separator(true);
        options.set_space_between_memory_add_operators(syntax == Syntax::Intel);
        options.set_scale_before_index(true);
        options.set_memory_size_options(MemorySizeOptions::Always);
        Self { syntax, formatter }
    }

    pub fn text(&mut self, instruction: &Instruction) -> String {
        // With a size prefix, iced-x86 would write the exchange of a register with itself.
        if matches!(instruction.code(), Code::Nopw | Code::Nopq) {
            return "nop".into();
        }
        let options = self.formatter.options_mut();
        options.set_signed_immediate_operands(has_sign_extended_immediate(instruction));
        options.set_gas_show_mnemonic_size_suffix(!has_suffix_only_if_needed(instruction.mnemonic()));
        options.set_use_pseudo_ops(!matches!(
            instruction.mnemonic(),
            Mnemonic::Pclmulqdq | Mnemonic::Vpclmulqdq
        ));

        let mut text = prefixes(instruction);
        let respelt = match self.syntax {
            Syntax::Att => att_mnemonic(instruction.code()),
            Syntax::Intel => intel_mnemonic(instruction.code()),
        };
        match respelt {
            Some(mnemonic) => text.push_str(mnemonic),
            None => self.formatter.format_mnemonic_options(
                instruction,
                &mut text,
                FormatMnemonicOptions::NO_PREFIXES,
            ),
        }
        if self.formatter.operand_count(instruction) > 0 {
            text.push(' ');
            self.formatter.format_all_operands(instruction, &mut text);
        }
        text
    }
}

/// The prefixes that no operand shows, each followed by a space.
fn prefixes(instruction: &Instruction) -> String {
    let mut text = String::new();
    if instruction.has_lock_prefix() {
        text.push_str("lock ");
    }
    if instruction.has_rep_prefix() {
        text.push_str("rep ");
    }
    if instruction.has_repne_prefix() {
        text.push_str("repne ");
    }
    let is_indirect_transfer = matches!(instruction.mnemonic(), Mnemonic::Call | Mnemonic::Jmp)
        && matches!(instruction.op0_kind(), OpKind::Register | OpKind::Memory);
    if is_indirect_transfer && instruction.segment_prefix() == Register::DS {
        text.push_str("notrack ");
    }
    text
}

fn has_sign_extended_immediate(instruction: &Instruction) -> bool {
    use OpKind::*;
    (0..instruction.op_count()).any(|operand| {
        matches!(
            instruction.op_kind(operand),
            Immediate8to16 | Immediate8to32 | Immediate8to64 | Immediate32to64 | Immediate64
        )
    })
}

/// Whether an AT&T mnemonic has a size suffix only where its operands leave the size open.
#[rustfmt::skip]
fn has_suffix_only_if_needed(mnemonic: Mnemonic) -> bool {
    use Mnemonic::*;
    matches!(
        mnemonic,
        Seta | Setae | Setb | Setbe | Sete | Setg | Setge | Setl
            | Setle | Setne | Setno | Setnp | Setns | Seto | Setp | Sets
            | Enter | Leave | Loop | Loope | Loopne | Arpl | Bound | Verr | Verw | Lkgs | Movdiri
            | Fldcw | Fnstcw | Fnstsw | Fldenv | Fnstenv | Fnsave | Frstor
            | Cvtsi2ss | Cvtsi2sd | Vcvtsi2ss | Vcvtsi2sd | Vcvtusi2ss | Vcvtusi2sd
            | Vcvtpd2ps | Vcvtpd2dq | Vcvttpd2dq | Vcvtpd2udq | Vcvttpd2udq | Vcvtqq2ps | Vcvtuqq2ps
            | Vfpclassps | Vfpclasspd
    )
}

fn att_mnemonic(code: Code) -> Option<&'static str> {
    Some(match code {
        Code::Movsxd_r32_rm32 => "movslq",
        Code::Movsx_r16_rm16 => "movsww",
        Code::Movzx_r16_rm16 => "movzww",
        Code::Rdrand_r16 => "rdrandw",
        Code::Rdrand_r32 => "rdrandl",
        Code::Rdrand_r64 => "rdrandq",
        Code::Rdseed_r16 => "rdseedw",
        Code::Rdseed_r32 => "rdseedl",
        Code::Rdseed_r64 => "rdseedq",
        Code::Rdfsbase_r32 => "rdfsbasel",
        Code::Rdfsbase_r64 => "rdfsbaseq",
        Code::Rdgsbase_r32 => "rdgsbasel",
        Code::Rdgsbase_r64 => "rdgsbaseq",
        Code::Wrfsbase_r32 => "wrfsbasel",
        Code::Wrfsbase_r64 => "wrfsbaseq",
        Code::Wrgsbase_r32 => "wrgsbasel",
        Code::Wrgsbase_r64 => "wrgsbaseq",
        Code::Call_m1664 => "lcallq",
        Code::Jmp_m1664 => "ljmpq",
        _ => return mnemonic_of_both(code),
    })
}

fn intel_mnemonic(code: Code) -> Option<&'static str> {
    Some(match code {
        Code::Mov_r64_imm64 => "movabs",
        Code::Retfd | Code::Retfd_imm16 => "retf",
        Code::Retfq | Code::Retfq_imm16 => "retfq",
        Code::Pushad => "pushal",
        Code::Popad => "popal",
        Code::Xlat_m8 => "xlatb",
        Code::Prefetch_m8 => "prefetch",
        _ => return mnemonic_of_both(code),
    })
}

fn mnemonic_of_both(code: Code) -> Option<&'static str> {
    Some(match code {
        Code::Fcomip_st0_sti => "fcompi",
        Code::Fucomip_st0_sti => "fucompi",
        Code::Wait => "wait",
        _ => return None,
    })
}
