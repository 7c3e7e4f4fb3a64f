//! Every form of debug information that this machine's compiler can make, against llvm-symbolizer.

use super::compare::{Stacks, ensure_same, printed_stacks};
use super::suite::Suite;
use crate::shell::{Run, command, name_of};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;

/// Data comes before the code, and the code is in two sections, as in a kernel module.
const FIRST: &str = "volatile int sink = 1;
static inline __attribute__((always_inline)) void inner(int n) { while (n--) sink += n; }
static inline __attribute__((always_inline)) void outer(int n) { inner(n); sink *= 3; }
void first(int n) { outer(n); sink++; }
";
const SECOND: &str = "extern volatile int sink;
static inline __attribute__((always_inline)) void twice(void) { sink *= 2; sink ^= 5; }
__attribute__((section(\".text.late\"), aligned(256))) void second(void) { twice(); sink--; }
";

/// The trace says that the file is loaded here.
const LOAD_ADDRESS: u64 = 0x10_0000;
/// The trace hits each of this many bytes once, which covers all of the code.
const TRACED_BYTES: u64 = 0x8000;

/// A way to build the two sources into the file that is symbolized.
struct Form {
    name: &'static str,
    compiler_flags: &'static str,
    /// This command makes `whole` of the two objects.
    link: &'static str,
    /// This script makes `file` of `whole`.
    finish: &'static str,
}

const AS_LIBRARY: &str = "cc -shared -nostdlib";
const AS_MODULE: &str = "ld -r";
const COPY: &str = "cp whole file";
const COMPRESS: &str = "objcopy --compress-debug-sections=zlib whole file";

const FORMS: [Form; 7] = [
    Form { name: "DWARF 4", compiler_flags: "-gdwarf-4", link: AS_LIBRARY, finish: COPY },
    Form { name: "DWARF 5", compiler_flags: "-gdwarf-5", link: AS_LIBRARY, finish: COPY },
    Form { name: "zlib", compiler_flags: "-gdwarf-5", link: AS_LIBRARY, finish: COMPRESS },
    Form {
        name: "a debug link",
        compiler_flags: "-g",
        link: "cc -shared -nostdlib -Wl,--build-id=none",
        finish: "objcopy --only-keep-debug whole other.dbg; objcopy -S --add-gnu-debuglink=other.dbg whole file",
    },
    Form { name: "a module with DWARF 4", compiler_flags: "-gdwarf-4", link: AS_MODULE, finish: COPY },
    Form { name: "a compressed module", compiler_flags: "-gdwarf-5", link: AS_MODULE, finish: COMPRESS },
    Form {
        name: "a module's debug file",
        compiler_flags: "-g",
        link: AS_MODULE,
        finish: "objcopy --only-keep-debug whole file.debug; objcopy -g whole file",
    },
];

pub fn check(suite: &Suite) -> Result<String> {
    for (index, form) in FORMS.iter().enumerate() {
        let folder = suite.scratch(&format!("dwarf-{index}"));
        build(form, &folder)?;
        let theirs = stacks_by_llvm(&folder.join("right"))?;
        let is_inlined_twice = |stack: &String| stack.matches(';').count() == 2;
        ensure!(theirs.keys().any(is_inlined_twice), "{}: nothing was inlined twice", form.name);
        ensure_same(&stacks_by_pmcconv(suite, &folder)?, &theirs).context(form.name)?;
    }
    let names = FORMS.map(|form| form.name).join(", ");
    Ok(format!("every byte of code agrees with llvm-symbolizer for {names}"))
}

/// Builds `file`, and also `right`: the same objects linked in full, which give the right answer.
fn build(form: &Form, folder: &Path) -> Result<()> {
    fs::create_dir(folder)?;
    fs::write(folder.join("a.c"), FIRST)?;
    fs::write(folder.join("b.c"), SECOND)?;
    let Form { compiler_flags, link, finish, .. } = form;
    let script = format!(
        "cc -c -O2 -fPIC {compiler_flags} a.c b.c
         {link} a.o b.o -o whole
         {finish}
         {AS_LIBRARY} a.o b.o -o right"
    );
    command!("sh", "-ec", script).current_dir(folder).text()?;
    Ok(())
}

/// Counts the bytes of a library's functions by their inlined frames and lines.
fn stacks_by_llvm(library: &Path) -> Result<Stacks> {
    let mut stacks = Stacks::new();
    for symbol in command!("nm", "-S", library).text()?.lines() {
        let [start, size, "T", _name] = symbol.split(' ').collect::<Vec<_>>()[..] else { continue };
        let start = u64::from_str_radix(start, 16)?;
        let end = start + u64::from_str_radix(size, 16)?;
        let addresses = (start..end).map(|address| format!("{address:#x}"));
        let answers = command!("llvm-symbolizer", "--obj", library).args(addresses).text()?;
        for answer in answers.split_terminator("\n\n") {
            *stacks.entry(folded_stack(answer)?).or_default() += 1;
        }
    }
    Ok(stacks)
}

/// An answer has two lines for each frame, innermost first: the function, and `PATH:LINE:COLUMN`.
fn folded_stack(answer: &str) -> Result<String> {
    let lines: Vec<_> = answer.lines().collect();
    let mut frames = Vec::new();
    for [function, place] in lines.as_chunks().0.iter().rev() {
        let (path_and_line, _column) = place.rsplit_once(':').context("a frame has no column")?;
        frames.push(format!("{function} ({})", name_of(path_and_line.as_ref())));
    }
    Ok(frames.join(";"))
}

/// Counts the named bytes of `file` in the same way.
fn stacks_by_pmcconv(suite: &Suite, folder: &Path) -> Result<Stacks> {
    let trace = folder.join("trace");
    let addresses = LOAD_ADDRESS..LOAD_ADDRESS + TRACED_BYTES;
    fs::write(&trace, addresses.flat_map(u64::to_le_bytes).collect::<Vec<_>>())?;
    let flags = ["--from=raw-pc", &format!("--image=file@{LOAD_ADDRESS:#x}"), "--lines"];
    let mut stacks = printed_stacks(suite.pmcconv("fold", &trace).args(flags).current_dir(folder))?;
    stacks.retain(|stack, _| !stack.starts_with('['));
    Ok(stacks)
}
