//! Choosing and placing the file that ran.

use crate::support::elf::{EM_PPC64, Elf, STEP, TEXT};
use crate::support::log::{LOAD_BIAS, Log, amd64, inside};
use crate::support::{Scratch, has};
use pmclog::*;

const EM_386: u64 = 3;
const CPU_PPC_970: u32 = 0x380;
const OS_ABI_OFFSET: usize = 7;
const ELFOSABI_LINUX: u8 = 3;

const LINKER_BASE: u64 = 0x8_0000_0000;
const LINKER_BASE_32: u64 = 0x2040_0000;
const LIBC_BASE: u64 = 0x9_0000_0000;
const NATIVE_LINKER: &str = "/libexec/ld-elf.so.1";
const LINUX_LINKER: &str = "/lib64/ld-linux-x86-64.so.2";
const LIBC: &str = "/lib/libc.so.7";

fn elf_32(functions: &[&'static str]) -> Elf {
    Elf { machine: EM_386, is_32_bit: true, ..Elf::new(0, functions) }
}

/// Overwrites a field of a little-endian file with a value of 32 bits.
fn set(file: &mut [u8], offset: usize, value: usize) {
    file[offset..offset + 4].copy_from_slice(&(value as u32).to_le_bytes());
}

/// Turns the file's first program header into one that asks for `linker`.
fn with_linker(elf: &Elf, linker: &str) -> Vec<u8> {
    const PT_INTERP: usize = 3;
    let [p_type, p_offset, p_filesz] = if elf.is_32_bit { [52, 56, 68] } else { [64, 72, 96] };
    let mut file = elf.bytes();
    let end = file.len();
    set(&mut file, p_type, PT_INTERP);
    set(&mut file, p_offset, end);
    set(&mut file, p_filesz, linker.len() + 1);
    file.extend(linker.bytes().chain([0]));
    file
}

/// Gives an amd64 file code, with one call. It ends at [`inside`] the function numbered `caller`.
fn with_call(mut file: Vec<u8>, caller: u64) -> Vec<u8> {
    const CODE_P_FILESZ: usize = 152;
    const NOP: u8 = 0x90;
    const CALL_RAX: [u8; 2] = [0xFF, 0xD0];
    set(&mut file, CODE_P_FILESZ, TEXT as usize);
    file.resize(2 * TEXT as usize, NOP);
    let end = inside(0, caller) as usize;
    file[end - CALL_RAX.len()..end].copy_from_slice(&CALL_RAX);
    file
}

fn exec(log: &mut Log, time: u32, pid: i32, path: &str, interpreter: u64) {
    let address = ExecAddress::Bases { interpreter, program: LOAD_BIAS };
    log.add(time, Record::Exec { counter: CounterId::NONE, pid, address, path: path.as_bytes() });
}

#[test]
fn a_powerpc_kernel_is_placed_with_or_without_the_loader() {
    const E_TYPE_LOW_BYTE: usize = 17;
    const ET_DYN: u8 = 3;
    const BIAS: u64 = 0xC000_0000_0200_0000;
    for lowest in [0x10_0000, 0x10_0174] {
        let scratch = Scratch::new();
        let elf = Elf { machine: EM_PPC64, is_big_endian: true, ..Elf::new(lowest, &["first", "second"]) };
        let mut kernel = elf.bytes();
        kernel[E_TYPE_LOW_BYTE] = ET_DYN;
        scratch.write("root/boot/kernel/kernel", kernel);
        for logged in [lowest, 0x10_0100] {
            let layout = Layout::new(Generation::B10, ByteOrder::Big, WordSize::Eight);
            let mut log = Log::open(layout, |initialize| initialize.cpu_type = CPU_PPC_970);
            log.allocate_tick();
            log.map(1, -1, "/boot/kernel/kernel", BIAS + logged);
            let second = BIAS + lowest + TEXT + STEP;
            log.sample(2, 7, &[second, second]);
            scratch.write("log.pmc", log.bytes());
            has(&scratch.out("pmcconv fold log.pmc -r root"), ";first;second 1\n");
        }
    }
}

/// Makes a root with a linker of each kind, whose one function says which it is.
fn root_with_linkers() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(&format!("root{NATIVE_LINKER}"), Elf::new(0, &["native"]).bytes());
    scratch.write("root/libexec/ld-elf32.so.1", elf_32(&["native_32"]).bytes());
    scratch.write("root/compat/linux/lib/ld.so", Elf::new(0, &["linux"]).bytes());
    scratch.write("root/compat/linux/lib/ld-linux.so.2", elf_32(&["linux_32"]).bytes());
    scratch.ok(&format!("mkdir root/compat/linux/lib64; ln -s /lib/ld.so root/compat/linux{LINUX_LINKER}"));
    scratch
}

/// Folds one sample in the linker of `/opt/app`, which then maps `library`.
fn fold_in_linker(scratch: &Scratch, linker_base: u64, library: &str) -> String {
    let mut log = Log::new();
    exec(&mut log, 10, 7, "/opt/app", linker_base);
    log.sample(20, 7, &[inside(linker_base, 0)]);
    log.map(30, 7, library, linker_base + (1 << 20));
    scratch.write("log.pmc", log.bytes());
    scratch.out("pmcconv fold log.pmc -r root")
}

#[test]
fn a_linux_program_has_its_linker_under_compat_linux() {
    let scratch = root_with_linkers();
    scratch.write("root/opt/app", with_linker(&Elf::new(0, &["main"]), LINUX_LINKER));
    assert_eq!(fold_in_linker(&scratch, LINKER_BASE, "/lib/libm.so"), "app;linux 1\n");

    scratch.write("root/opt/app", with_linker(&elf_32(&["main"]), "/lib/ld-linux.so.2"));
    assert_eq!(fold_in_linker(&scratch, LINKER_BASE_32, "/lib/libm.so"), "app;linux_32 1\n");

    let mut branded = with_linker(&Elf::new(0, &["main"]), "/lib/ld.so");
    branded[OS_ABI_OFFSET] = ELFOSABI_LINUX;
    scratch.write("root/opt/app", branded);
    assert_eq!(fold_in_linker(&scratch, LINKER_BASE, "/lib/libm.so"), "app;linux 1\n");
}

#[test]
fn a_missing_program_has_a_linker_only_if_its_c_library_tells_which() {
    let scratch = root_with_linkers();
    let unknown = "app;[run-time linker] 1\n";
    assert_eq!(fold_in_linker(&scratch, LINKER_BASE, LIBC), "app;native 1\n");
    assert_eq!(fold_in_linker(&scratch, LINKER_BASE_32, "/usr/lib32/libc.so.7"), "app;native_32 1\n");
    assert_eq!(fold_in_linker(&scratch, LINKER_BASE_32, LIBC), "app;native_32 1\n");
    assert_eq!(fold_in_linker(&scratch, LINKER_BASE, "/compat/linux/lib64/libc.so.6"), unknown);
    assert_eq!(fold_in_linker(&scratch, LINKER_BASE, "/lib/libm.so"), unknown);
    assert_eq!(fold_in_linker(&scratch, LINKER_BASE_32, "/lib/libm.so"), unknown);
}

#[test]
fn an_entry_that_fits_the_native_linker_by_chance_does_not_name_a_linux_program() {
    let scratch = root_with_linkers();
    let mut log = Log::open(amd64(Generation::B9), |_| {});
    log.allocate_tick();
    log.exec(10, 7, "/compat/linux/bin/linux", LINKER_BASE);
    log.exec(10, 8, "/bin/freebsd", LINKER_BASE);
    log.sample(20, 7, &[inside(LINKER_BASE, 0)]);
    log.sample(20, 8, &[inside(LINKER_BASE, 0)]);
    scratch.write("log.pmc", log.bytes());
    assert_eq!(scratch.out("pmcconv fold log.pmc -r root"), "freebsd;native 1\nlinux;[run-time linker] 1\n");
}

/// The function of this number makes the only call in each file of the host, or of the jail.
const HOST_CALLER: u64 = 0;
const JAIL_CALLER: u64 = 1;
const LEAF: u64 = 2;

/// Makes two roots with the same programs, but with different C libraries and linkers.
fn host_and_jail() -> Scratch {
    let scratch = Scratch::new();
    let host = Elf::new(0, &["host_caller", "host_other", "host_leaf"]).bytes();
    let jail = Elf::new(0, &["jail_other", "jail_caller", "jail_leaf"]).bytes();
    for path in [LIBC, NATIVE_LINKER] {
        scratch.write(&format!("host{path}"), with_call(host.clone(), HOST_CALLER));
        scratch.write(&format!("jail{path}"), with_call(jail.clone(), JAIL_CALLER));
    }
    for path in ["host/bin/a", "host/bin/b", "host/bin/jexec", "jail/bin/a", "jail/bin/b", "jail/bin/httpd"] {
        scratch.write(path, with_linker(&Elf::new(0, &["main"]), NATIVE_LINKER));
    }
    scratch
}

fn start(log: &mut Log, time: u32, pid: i32, program: &str) {
    exec(log, time, pid, program, LINKER_BASE);
    log.map(time + 1, pid, LIBC, LIBC_BASE + TEXT);
}

#[track_caller]
fn assert_folds_in_either_order(scratch: &Scratch, log: Log, expected: &str) {
    scratch.write("log.pmc", log.bytes());
    for roots in ["-r host -r jail", "-r jail -r host"] {
        assert_eq!(scratch.out(&format!("pmcconv fold log.pmc {roots} --strict")), expected, "{roots}");
    }
}

#[test]
fn return_addresses_in_one_file_choose_the_root_of_all_the_files_of_a_process() {
    let mut log = Log::new();
    start(&mut log, 10, 7, "/bin/a");
    start(&mut log, 10, 8, "/bin/b");
    log.sample(20, 7, &[inside(LIBC_BASE, LEAF), inside(LINKER_BASE, HOST_CALLER)]);
    log.sample(20, 8, &[inside(LINKER_BASE, LEAF), inside(LIBC_BASE, JAIL_CALLER)]);
    let expected = "a;host_caller;host_leaf 1\nb;jail_caller;jail_leaf 1\n";
    assert_folds_in_either_order(&host_and_jail(), log, expected);
}

#[test]
fn a_program_that_only_one_root_has_chooses_for_itself_and_its_children() {
    let mut log = Log::new();
    start(&mut log, 10, 7, "/bin/httpd");
    log.add(20, Record::Fork { parent: 7, child: 8 });
    start(&mut log, 30, 8, "/bin/a");
    log.sample(400, 7, &[inside(LIBC_BASE, LEAF)]);
    log.sample(400, 8, &[inside(LIBC_BASE, LEAF)]);
    assert_folds_in_either_order(&host_and_jail(), log, "a;jail_leaf 1\nhttpd;jail_leaf 1\n");
}

#[test]
fn a_choice_without_evidence_is_warned_of_unless_the_files_are_the_same() {
    let scratch = host_and_jail();
    let mut log = Log::new();
    start(&mut log, 10, 7, "/bin/jexec");
    start(&mut log, 20, 7, "/bin/a");
    log.sample(400, 7, &[inside(LIBC_BASE, LEAF)]);
    scratch.write("log.pmc", log.bytes());
    let ran = scratch.ok("pmcconv fold log.pmc -r host -r jail");
    assert_eq!(ran.out, "a;host_leaf 1\n");
    has(&ran.err, "names from host/lib/libc.so.7 may be wrong");

    // The linkers still differ, but no sample is in them.
    scratch.ok("cp host/lib/libc.so.7 jail/lib; pmcconv fold log.pmc -r host -r jail --strict");
}

#[test]
fn the_build_id_cache_of_perf_is_a_debug_folder() {
    const REST: &str = "b2c3d4e5f60718293a4b5c6d7e8f9001122334";
    for name in ["elf", "debug", "vdso"] {
        let scratch = Scratch::new();
        let mut recording = scratch.read("corpora/names/right/perf.data");
        if name == "vdso" {
            while let Some(at) = recording.windows(8).position(|bytes| bytes == b"/bin/app") {
                recording[at..at + 8].copy_from_slice(b"[vdso]\0\0");
            }
        }
        scratch.write("perf.data", recording);
        scratch.write(&format!("cache/bin/app/a1{REST}/{name}"), scratch.read("corpora/names/right/app"));
        scratch.ok(&format!(
            "mkdir -p cache/.build-id/a1; ln -s ../../bin/app/a1{REST} cache/.build-id/a1/{REST}"
        ));
        assert_eq!(scratch.out("pmcconv fold perf.data --debug-dir cache"), "app;serve 1\n", "{name}");
    }
}
