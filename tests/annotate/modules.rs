//! Decoding the code of kernel modules, which `corpora/names/modules/build.sh` made, and of files that
//! have none.

use crate::support::log::{KERNEL, Log};
use crate::support::{Scratch, workspace};
use pmcconv_symbols::{Binary, Finder, Flow, Instruction, NoCode, Syntax};
use serde_json::json;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

fn path(file: &str) -> PathBuf {
    workspace().join("corpora/names").join(file)
}

fn open(file: &str) -> Arc<Binary> {
    Finder::default().open(&path(file)).unwrap()
}

fn addresses_of(binary: &Binary, function: &str) -> Range<u64> {
    let mut addresses = binary.headers().code().flat_map(|segment| segment.addresses.clone());
    let is_inside =
        |&address: &u64| binary.symbol(address).is_some_and(|(_start, name)| name == function.as_bytes());
    binary.symbol_extent(addresses.find(is_inside).unwrap())
}

fn decode(binary: &Binary, function: &str) -> Result<Vec<Instruction>, NoCode> {
    binary.instructions(addresses_of(binary, function), Syntax::Att)
}

/// The instructions of a function that refer to something by name.
fn named(binary: &Binary, function: &str) -> Vec<String> {
    let instructions = decode(binary, function).unwrap();
    instructions.iter().filter(|it| it.reference.is_some()).map(Instruction::named_text).collect()
}

/// Opens a copy of a file after `change` was given the bytes from the start of a function on.
fn changed(scratch: &Scratch, file: &str, function: &str, change: impl FnOnce(&mut [u8])) -> Arc<Binary> {
    let original = open(file);
    let start = addresses_of(&original, function).start;
    let segment = original.headers().code().find(|it| it.addresses.contains(&start)).unwrap();
    let offset = segment.file_offset + start - segment.addresses.start;
    let mut bytes = std::fs::read(path(file)).unwrap();
    change(&mut bytes[offset as usize..]);
    scratch.write("changed.ko", bytes);
    Finder::default().open(&scratch.path("changed.ko")).unwrap()
}

#[test]
fn an_amd64_module_is_named_from_its_relocations() {
    let module = open("modules/amd64.ko");
    let expected = [
        "jle 0x40 <work+0x30>",
        "callq 0x50 <count>",
        "callq <exported>",
        "callq <rare>",
        "jne 0x20 <work+0x10>",
        "movq $0x0, %rdi <.rodata.str1.1+0x5>",
        "jmp <kernel_log>",
    ];
    assert_eq!(named(&module, "work"), expected);
    assert_eq!(named(&module, "exported"), ["imull (%rip), %eax <ticks>"]);
    // An immediate lies between the relocated field and the next instruction.
    assert_eq!(named(&module, "count"), ["movl $0x7, (%rip) <counters+0x8>"]);
}

#[test]
fn a_relocated_call_goes_to_its_symbol_and_not_to_the_next_instruction() {
    let module = open("modules/amd64.ko");
    let start = |function| addresses_of(&module, function).start;
    let mut flows: Vec<_> = decode(&module, "work").unwrap().iter().map(|it| it.flow).collect();
    flows.retain(|&flow| flow != Flow::Other);
    let expected = [
        Flow::Branch(Some(start("work") + 0x30)),
        Flow::Call(Some(start("count"))),
        Flow::Call(Some(start("exported"))),
        Flow::Call(Some(start("rare"))),
        Flow::Branch(Some(start("work") + 0x10)),
        Flow::Jump(None),
    ];
    assert_eq!(flows, expected);
}

#[test]
fn each_section_of_an_amd64_module_counts_from_zero() {
    let module = open("modules/amd64.ko");
    assert_eq!(module.headers().stated_address(addresses_of(&module, "rare").start), 0);
    assert_eq!(named(&module, "rare").last().unwrap(), "jne 0x10 <rare+0x10>");
}

#[test]
fn samples_in_a_module_are_shown_at_the_addresses_of_objdump() {
    const MODULE: u64 = KERNEL + 0x100_0000;
    /// The loader puts `.text.rare` after `.text`.
    const RARE: u64 = MODULE + 0x60;
    let scratch = Scratch::new();
    let mut log = Log::new();
    log.map(1, -1, "m.ko", MODULE);
    log.sample(100, 0, &[RARE + 0x10, MODULE + 0x34]);
    scratch.write("log.pmc", log.bytes());
    scratch.write("root/boot/kernel/m.ko", std::fs::read(path("modules/amd64.ko")).unwrap());
    let sampled_rows = |function| -> Vec<_> {
        let annotation = scratch.json(&format!("pmcconv annotate {function} log.pmc -r root --json"));
        let rows = annotation["rows"].as_array().unwrap().iter().filter(|row| row["total"] != 0);
        rows.map(|row| json!([row["address"], row["instruction"], row["line"], row["self"]])).collect()
    };
    assert_eq!(sampled_rows("work"), [json!(["0x2f", "callq <rare>", 20, 0])]);
    assert_eq!(sampled_rows("rare"), [json!(["0x10", "movq $0x0, %rdi <.rodata.str1.1>", 12, 1])]);
}

#[test]
fn an_i386_module_is_named_from_the_relocations_of_its_code() {
    let module = open("modules/i386.ko");
    let expected =
        ["je 0x282 <rare+0x22>", "pushl $0x1e4 <.rodata>", "calll <kernel_log>", "jne 0x270 <rare+0x10>"];
    assert_eq!(named(&module, "rare"), expected);
    assert_eq!(named(&module, "exported"), ["movl 0x0, %eax <ticks>"]);
    assert_eq!(named(&module, "count"), ["movl $0x7, 0x304 <counters+0x8>"]);
}

#[test]
fn an_arm64_module_calls_the_kernel_through_stubs() {
    let expected = ["cbz w0, 0x370 <rare+0x34>", "bl 0x3a0 <kernel_log@plt>", "cbnz w19, 0x358 <rare+0x1c>"];
    assert_eq!(named(&open("modules/arm64.ko"), "rare"), expected);
}

#[test]
fn a_jump_through_the_global_offset_table_is_named() {
    let stub = named(&open("symbol_tables/x86_64-lld"), "first@plt");
    assert!(stub[0].starts_with("jmpq *") && stub[0].ends_with("(%rip) <first@got>"), "{stub:?}");
}

#[test]
fn intel_syntax_puts_the_destination_first() {
    let module = open("modules/amd64.ko");
    let instructions = module.instructions(addresses_of(&module, "count"), Syntax::Intel).unwrap();
    let texts: Vec<_> = instructions.iter().map(Instruction::named_text).collect();
    let expected = ["push rbp", "mov rbp, rsp", "mov dword ptr [rip], 0x7 <counters+0x8>", "pop rbp", "ret"];
    assert_eq!(texts, expected);
}

#[test]
fn bytes_that_are_no_instruction_are_shown_and_marked() {
    /// This is `push %es`, which amd64 does not have.
    const INVALID: u8 = 0x06;
    let scratch = Scratch::new();
    let amd64 = changed(&scratch, "modules/amd64.ko", "count", |code| code[0] = INVALID);
    let instructions = decode(&amd64, "count").unwrap();
    assert_eq!((instructions[0].text.as_str(), instructions[0].is_decoded), (".byte 0x06", false));
    assert_eq!(instructions[1].text, "movq %rsp, %rbp");

    let arm64 = changed(&scratch, "modules/arm64.ko", "count", |code| code[..4].fill(0xff));
    let instructions = decode(&arm64, "count").unwrap();
    assert_eq!((instructions[0].text.as_str(), instructions[0].is_decoded), (".inst 0xffffffff", false));
    assert_eq!(instructions[1].address, instructions[0].address + 4);
}

#[test]
fn a_file_without_code_says_why() {
    assert_eq!(decode(&open("modules/amd64.ko.debug"), "work"), Err(NoCode::Absent));
    assert_eq!(decode(&open("symbol_tables/powerpc64-elfv1"), "first"), Err(NoCode::Architecture));
    let scratch = Scratch::new();
    let blanked = changed(&scratch, "modules/amd64.ko", "count", |code| code[..16].fill(0));
    assert_eq!(decode(&blanked, "count"), Err(NoCode::Zeros));
}

#[test]
fn damaged_modules_are_decoded_without_gaps_or_refused() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut decoded = 0;
    for file in ["modules/amd64.ko", "modules/i386.ko", "modules/arm64.ko"].repeat(100) {
        let mut bytes = std::fs::read(path(file)).unwrap();
        for _ in 0..40 {
            let offset = random.usize(..bytes.len());
            bytes[offset] = random.u8(..);
        }
        scratch.write("damaged.ko", bytes);
        let Ok(module) = Finder::default().open(&scratch.path("damaged.ko")) else { continue };
        for segment in module.headers().code() {
            let instructions =
                module.instructions(segment.addresses.clone(), Syntax::Att).unwrap_or_default();
            for pair in instructions.windows(2) {
                assert_eq!(pair[0].address + u64::from(pair[0].length), pair[1].address);
            }
            decoded += instructions.len();
        }
    }
    assert!(decoded > 1000, "only {decoded} instructions were decoded");
}
