//! The words in these tests were assembled by LLVM.

use super::*;

const ADDRESS: u64 = 0x1_0ff0;

fn decoded(word: u32) -> Decoded {
    decode(&word.to_le_bytes(), ADDRESS).unwrap_or_else(|| panic!("{word:#x} is not decoded"))
}

#[test]
fn branches_have_absolute_targets() {
    for (word, text, flow) in [
        (0x9400_0004, "bl 0x11000", Flow::Call(Some(0x1_1000))),
        (0x17ff_fffc, "b 0x10fe0", Flow::Jump(Some(0x1_0fe0))),
        (0x54ff_ffe1, "b.ne 0x10fec", Flow::Branch(Some(0x1_0fec))),
        (0xb400_0040, "cbz x0, 0x10ff8", Flow::Branch(Some(0x1_0ff8))),
        (0x3707_ffe0, "tbnz w0, #0x0, 0x10fec", Flow::Branch(Some(0x1_0fec))),
        (0xd63f_0100, "blr x8", Flow::Call(None)),
        (0xd61f_0220, "br x17", Flow::Jump(None)),
        (0xd65f_03c0, "ret", Flow::Return),
    ] {
        let instruction = decoded(word);
        assert_eq!(instruction.text, text);
        assert_eq!(instruction.flow, flow, "{text}");
        assert_eq!(instruction.operand_address, None, "{text}");
    }
}

#[test]
fn data_has_an_address_but_a_page_has_none() {
    for (word, text, operand_address) in [
        (0x1000_0040, "adr x0, 0x10ff8", Some(0x1_0ff8)),
        (0x5800_0040, "ldr x0, 0x10ff8", Some(0x1_0ff8)),
        (0xb000_0000, "adrp x0, 0x11000", None),
    ] {
        let instruction = decoded(word);
        assert_eq!(instruction.text, text);
        assert_eq!(instruction.operand_address, operand_address, "{text}");
    }
}

#[test]
fn system_instructions_have_names() {
    for (word, text) in [
        (0xd538_d092, "mrs x18, tpidr_el1"),
        (0xd51b_4234, "msr daif, x20"),
        (0xd517_07b0, "msr s2_7_c0_c7_5, x16"),
        (0xd503_42df, "msr daifset, #0x2"),
        (0xd508_8320, "tlbi vae1is, x0"),
        (0xd508_831f, "tlbi vmalle1is"),
        (0xd50b_7423, "dc zva, x3"),
        (0xd503_245f, "bti c"),
        (0xd503_281f, "hint #0x40"),
        (0xd503_3bbf, "dmb ish"),
    ] {
        assert_eq!(decoded(word).text, text);
    }
}

#[test]
fn aliases_and_extensions_are_those_of_the_manual() {
    for (word, text) in [
        (0x8b3b_4ebb, "add x27, x21, w27, uxtw #3"),
        (0xeb3b_405f, "cmp x2, w27, uxtw"),
        (0x4e08_04a2, "dup v2.2d, v5.d[0]"),
        (0x3200_03e0, "orr w0, wzr, #0x1"),
        (0x3200_f3e0, "mov w0, #0x55555555"),
    ] {
        assert_eq!(decoded(word).text, text);
    }
}

#[test]
fn unknown_and_cut_instructions_are_not_decoded() {
    let sve_ptrue = 0x2518_e3e0_u32;
    let sme_fmopa = 0x8080_0000_u32;
    let unallocated_pair = 0xe8af_2b1b_u32;
    for word in [sve_ptrue, sme_fmopa, unallocated_pair] {
        assert!(decode(&word.to_le_bytes(), ADDRESS).is_none(), "{word:#x}");
    }
    assert!(decode(&[0x1f, 0x20, 0x03], ADDRESS).is_none());
}

#[test]
fn any_word_at_any_address_gives_plain_text_or_nothing() {
    // A prime stride varies every field of the word.
    for word in (0..=u32::MAX).step_by(65_521) {
        for address in [0, u64::MAX] {
            if let Some(Decoded { text, .. }) = decode(&word.to_le_bytes(), address) {
                assert!(!text.contains('$') && !text.contains("invalid"), "{word:#x}: {text}");
            }
        }
    }
}
