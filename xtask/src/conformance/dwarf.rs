//! Every form of debug information that this machine's compiler can make, against llvm-symbolizer.

use super::{Stacks, Suite, ensure_same, name_of, parse_folded};
use crate::shell::{Run, command};
use anyhow::{Context, Result, ensure};
use std::fs;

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

/// A name, the compiler's flags, how `a.o` and `b.o` become `whole`, and how that becomes `file`.
const FORMS: [[&str; 4]; 7] = [
    ["DWARF 4", "-gdwarf-4", "cc -shared -nostdlib", "cp whole file"],
    ["DWARF 5", "-gdwarf-5", "cc -shared -nostdlib", "cp whole file"],
    ["zlib", "-gdwarf-5", "cc -shared -nostdlib", "objcopy --compress-debug-sections=zlib whole file"],
    ["a debug link", "-g", "cc -shared -nostdlib -Wl,--build-id=none", LINKED],
    ["a module with DWARF 4", "-gdwarf-4", "ld -r", "cp whole file"],
    ["a compressed module", "-gdwarf-5", "ld -r", "objcopy --compress-debug-sections=zlib whole file"],
    [
        "a module's debug file",
        "-g",
        "ld -r",
        "objcopy --only-keep-debug whole file.debug; objcopy -g whole file",
    ],
];
const LINKED: &str =
    "objcopy --only-keep-debug whole other.dbg; objcopy -S --add-gnu-debuglink=other.dbg whole file";

pub fn forms(suite: &Suite) -> Result<String> {
    for (index, [name, flags, link, finish]) in FORMS.into_iter().enumerate() {
        let folder = suite.scratch(&format!("dwarf-{index}"));
        fs::create_dir(&folder)?;
        fs::write(folder.join("a.c"), FIRST).and(fs::write(folder.join("b.c"), SECOND))?;
        // The same objects, linked in full, give the right answer for each function.
        let script = format!(
            "cc -c -O2 -fPIC {flags} a.c b.c; {link} a.o b.o -o whole; {finish}; cc -shared -nostdlib a.o b.o -o right"
        );
        command!("sh", "-ec", script).current_dir(&folder).text()?;
        let (mut theirs, right) = (Stacks::new(), folder.join("right"));
        for line in command!("nm", "-S", right).text()?.lines().filter(|line| line.contains(" T ")) {
            let mut numbers = line.split(' ').map(|word| u64::from_str_radix(word, 16));
            let (start, size) = (numbers.next().context("no address")??, numbers.next().context("no size")??);
            let answers = command!("llvm-symbolizer", "--obj", right)
                .args((start..start + size).map(|at| format!("{at:#x}")))
                .text()?;
            for answer in answers.split_terminator("\n\n") {
                let lines: Vec<_> = answer.lines().collect();
                let place = |line: &str| name_of(line.rsplit_once(':').unwrap_or_default().0.as_ref());
                let frames: Vec<_> = lines
                    .chunks(2)
                    .rev()
                    .map(|frame| format!("{} ({})", frame[0], place(frame[1])))
                    .collect();
                *theirs.entry(frames.join(";")).or_default() += 1;
            }
        }
        // One hit on each byte of the file.
        fs::write(
            folder.join("trace"),
            (0..0x8000u64).flat_map(|offset| (0x10_0000 + offset).to_le_bytes()).collect::<Vec<_>>(),
        )?;
        let mut fold = suite.pmcconv("fold", &folder.join("trace"));
        let mut ours = parse_folded(
            &fold.args(["--from=raw-pc", "--image=file@0x100000", "--lines"]).current_dir(&folder).text()?,
        )?;
        ours.retain(|stack, _| !stack.starts_with('['));
        ensure!(
            theirs.keys().any(|stack| stack.matches(';').count() == 2),
            "{name}: nothing was inlined twice"
        );
        ensure_same(&ours, &theirs).context(name)?;
    }
    Ok(format!(
        "every byte of code agrees with llvm-symbolizer for {}",
        FORMS.map(|[name, ..]| name).join(", ")
    ))
}
