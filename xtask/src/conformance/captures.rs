//! Sysprof captures against Sysprof's own libraries.

use super::case::Case;
use super::compare::{Stacks, edit_stacks, ensure_same, parse_folded, printed_stacks, read_folded, total};
use super::suite::Suite;
use crate::shell::{self, Run, files, name_of, sysprof};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use sysprof_capture::{Capture, Writer};

/// Sysprof 3.46 stops reading at a frame of this type or a higher one.
const FIRST_FRAME_TYPE_OF_48: u8 = 16;
/// The program in the memory profiles allocates 1000, 2000, ... 10000 bytes.
const ALLOCATIONS: u64 = 10;
const ALLOCATED_BYTES: u64 = 55_000;
/// A reference with fewer stacks than this has not named the test program.
const FEWEST_NAMED_STACKS: usize = 5;

fn capture_of(suite: &Suite, case: &Case) -> Result<PathBuf> {
    let capture = suite.scratch("ours.syscap");
    suite.on("log2sysprof", case).arg("-o").arg(&capture).text()?;
    Ok(capture)
}

pub fn round_trip(suite: &Suite) -> Result<String> {
    let flag_sets: [&[&str]; 4] =
        [&[], &["--threads"], &["--annotate", "--group-by=pid,tid,cpu"], &["--no-inline", "--no-idle"]];
    let cases = suite.each_case(|case| {
        let capture = capture_of(suite, case)?;
        for flags in flag_sets {
            let of_log = suite.on("fold", case).args(flags).text()?;
            let of_capture = suite.pmcconv("fold", &capture).args(flags).text()?;
            ensure!(of_log == of_capture, "the log and its capture differ with {flags:?}");
        }
        Ok(())
    })?;
    Ok(format!("{cases} captures fold to the same bytes as their logs, with and without --threads"))
}

/// Drops the process, and the frame with which Sysprof marks the entry to the kernel.
fn keep_calls(frames: &mut Vec<String>) {
    frames.remove(0);
    frames.retain(|frame| !frame.eq_ignore_ascii_case("- - kernel - -"));
}

/// Turns a stack of `fold --threads` into what Sysprof shows below the process.
fn as_sysprof_shows(frames: &mut Vec<String>) {
    let process = frames.remove(0);
    let has_own_name = frames[0] != process && !frames[0].starts_with('[');
    if !has_own_name {
        frames.remove(0);
    }
    for frame in frames {
        if let Some(unnamed) = frame.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            *frame = format!("({unnamed})");
        }
    }
}

pub fn sysprof_reads_ours(suite: &Suite) -> Result<String> {
    let cases = suite.each_case(|case| {
        let capture = capture_of(suite, case)?;
        let ours = edit_stacks(&printed_stacks(suite.on("fold", case).arg("--threads"))?, as_sysprof_shows);
        for version in &suite.sysprof_versions {
            let theirs = edit_stacks(&printed_stacks(&mut sysprof(version, "folded", &capture))?, keep_calls);
            ensure_same(&ours, &theirs).context(*version)?;
        }
        Ok(())
    })?;
    let versions = suite.sysprof_versions.join(" and ");
    Ok(format!("Sysprof {versions} gives the stacks and counts of {cases} captures"))
}

/// The named frames that `keeps` accepts. Sysprof leaves out an address in no map, and 48 merges recursion.
fn named_frames(stacks: &Stacks, keeps: impl Fn(&str) -> bool) -> Stacks {
    let unnamed = ["[", "In file", "In File", "In Kernel", "Unwindable"];
    edit_stacks(stacks, |frames| {
        keep_calls(frames);
        frames.retain(|frame| keeps(frame) && !unnamed.iter().any(|start| frame.starts_with(start)));
        frames.dedup();
    })
}

/// Compares a capture that carries its symbols with the reading of the Sysprof that recorded it.
fn check_named_frames(suite: &Suite, capture: &Path, version: &str) -> Result<()> {
    let ours = printed_stacks(&mut suite.pmcconv("fold", capture))?;
    let theirs = read_folded(&capture.with_extension(format!("folded-{version}")))?;
    ensure_same(&named_frames(&ours, |_| true), &named_frames(&theirs, |_| true)).context(name_of(capture))
}

fn check_allocations(suite: &Suite, capture: &Path) -> Result<()> {
    let check = |event: &str, expected: u64| {
        let ours = total(&printed_stacks(suite.pmcconv("fold", capture).args(["--event", event]))?);
        ensure!(ours == expected, "{}: {ours} {event}, not {expected}", name_of(capture));
        Ok(())
    };
    check("allocations", ALLOCATIONS)?;
    check("allocated-bytes", ALLOCATED_BYTES)
}

/// Compares a capture that has only maps, in the functions of the test program, since no other file is at
/// hand. We may have more samples than Sysprof, which cannot name a child that did not exec.
fn check_raw_capture(suite: &Suite, folder: &Path, version: &str) -> Result<()> {
    let source = fs::read_to_string(folder.join("workload.c"))?;
    let definitions = source.lines().filter(|line| line.starts_with(char::is_alphabetic));
    let functions: Vec<_> =
        definitions.filter_map(|line| line.split_once(" (")?.0.rsplit([' ', '*']).next()).collect();
    let is_in_program = |frame: &str| functions.contains(&frame);

    let mut fold = suite.pmcconv("fold", &folder.join(format!("{version}-raw.syscap")));
    fold.arg("--no-inline").arg("--root").arg(folder.join("sysroot"));
    let ours = named_frames(&printed_stacks(&mut fold)?, is_in_program);
    let reference = folder.join(format!("{version}-raw.with-binaries.folded-{version}"));
    let theirs = named_frames(&read_folded(&reference)?, is_in_program);
    ensure!(theirs.len() >= FEWEST_NAMED_STACKS, "{version}-raw: the reference names too little");
    ensure!(total(&ours) == total(&theirs), "{version}-raw: the totals differ");
    for (stack, count) in theirs.iter().filter(|(stack, _)| !stack.is_empty()) {
        let own = ours.get(stack);
        ensure!(own >= Some(count), "{version}-raw: {stack} has {own:?}, not {count}");
    }
    Ok(())
}

pub fn bundled(suite: &Suite) -> Result<String> {
    let folder = shell::corpora().join("captures");
    check_named_frames(suite, &folder.join("3.46-bundled.syscap"), "3.46")?;
    check_allocations(suite, &folder.join("3.46-memprof.syscap"))?;
    Ok("a capture by Sysprof 3.46 has its library's named frames and counts, and one of memory adds up"
        .into())
}

pub fn recorded(suite: &Suite, larger_set: &Path) -> Result<String> {
    let folder = larger_set.join("captures/recorded");
    for version in ["3.46", "48"] {
        check_named_frames(suite, &folder.join(format!("{version}-bundled.syscap")), version)?;
        check_raw_capture(suite, &folder, version)?;
        check_allocations(suite, &folder.join(format!("{version}-memprof.syscap")))?;
    }
    check_named_frames(suite, &folder.join("48-raw.syscap"), "48")?;

    let fold = |name: &str| {
        suite.pmcconv("fold", &larger_set.join("captures/api").join(name)).arg("--annotate").text()
    };
    let little_endian = fold("all-frames-48.syscap")?;
    ensure!(fold("all-frames-48-bigendian.syscap")? == little_endian, "the big-endian capture differs");
    Ok("7 captures have the real libraries' named frames and counts, and the big-endian one reads like its twin"
        .into())
}

pub fn edge(suite: &Suite, larger_set: &Path) -> Result<String> {
    let captures = files(&larger_set.join("captures/edge"), ".syscap")?;
    let copy = suite.scratch("copy.syscap");
    let mut refused = Vec::new();
    for capture in &captures {
        let name = name_of(capture);
        let fold = suite.pmcconv("fold", capture).output()?;
        if fold.status.code() == Some(1) && fold.stderr.starts_with(b"pmcconv: error: ") {
            refused.push(name);
            continue;
        }
        ensure!(fold.status.success(), "{name}: {}", fold.status);
        let samples = total(&parse_folded(&String::from_utf8(fold.stdout)?)?);
        ensure!(samples > 0, "{name}: no samples");
        ensure!(suite.info(capture)?["samples"] == samples, "{name}: info does not give {samples}");
        // What crashes Sysprof or hides samples from it must not pass through.
        suite.pmcconv("log2sysprof", capture).arg("-o").arg(&copy).text()?;
        for version in &suite.sysprof_versions {
            let shown = total(&printed_stacks(&mut sysprof(version, "folded", &copy))?);
            ensure!(shown == samples, "{name}: Sysprof {version} shows {shown} of {samples}");
        }
    }
    ensure!(refused == ["bad-magic.syscap"], "refused: {refused:?}");
    Ok(format!(
        "{} are read, and written again so that Sysprof shows every sample; bad-magic is refused",
        captures.len() - refused.len()
    ))
}

/// What a version of Sysprof dumps of a capture, or `None` if it cannot read the capture.
fn reference_dump(path: &Path, capture: &Capture, version: &str) -> Result<Option<String>> {
    // On x86 neither version reads a big-endian file, so a big-endian machine's dump lies beside it.
    let is_big_endian = name_of(path).contains("bigendian");
    let has_new_frames = capture.counts()?.keys().any(|kind| kind.0 >= FIRST_FRAME_TYPE_OF_48);
    if version == "3.46" && (is_big_endian || has_new_frames) {
        return Ok(None);
    }
    if is_big_endian {
        return Ok(Some(fs::read_to_string(path.with_extension("dump"))?));
    }
    Ok(Some(sysprof(version, "dump", path).text()?))
}

pub fn rewritten(suite: &Suite) -> Result<String> {
    let mut originals = files(&shell::corpora().join("captures"), ".syscap")?;
    originals.extend(suite.larger_files("captures/api", ".syscap")?);
    originals.extend(suite.larger_files("captures/recorded", ".syscap")?);
    let copy = suite.scratch("copy.syscap");
    let mut compared = 0;
    for original in &originals {
        let bytes = fs::read(original)?;
        let capture = Capture::parse(&bytes)?;
        let mut writer = Writer::new(Vec::new(), capture.header())?;
        for frame in capture.frames() {
            writer.write(&frame?)?;
        }
        fs::write(&copy, writer.finish()?)?;
        for version in &suite.sysprof_versions {
            let Some(theirs) = reference_dump(original, &capture, version)? else { continue };
            let ours = sysprof(version, "dump", &copy).text()?;
            let difference = ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs);
            ensure!(ours == theirs, "{} in {version}: {difference:?}", original.display());
            compared += 1;
        }
    }
    ensure!(compared > 0, "no dump was compared");
    Ok(format!(
        "{} captures were read and written again; {compared} dumps by the real libraries are identical",
        originals.len()
    ))
}
