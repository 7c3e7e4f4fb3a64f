//! Sysprof captures against Sysprof's own libraries.

use super::{Case, Stacks, Suite, ensure_same, map_frames, name_of, parse_folded};
use crate::shell::{Run, command, files};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use sysprof_capture::{Capture, Writer};

fn capture_of(suite: &Suite, case: &Case) -> Result<PathBuf> {
    let capture = suite.scratch("ours.syscap");
    suite.on("log2sysprof", case).arg("-o").arg(&capture).text()?;
    Ok(capture)
}

fn oracle(suite: &Suite, version: &str, task: &str, capture: &Path) -> Result<String> {
    command!("sh", suite.shared.join("tools/syscap-oracle.sh"), version, task, capture).text()
}

pub fn round_trip(suite: &Suite) -> Result<String> {
    let cases = suite.each_case(|case| {
        let capture = capture_of(suite, case)?;
        for flags in [
            &[][..],
            &["--threads"],
            &["--annotate", "--group-by=pid,tid,cpu"],
            &["--no-inline", "--no-idle"],
        ] {
            let (of_log, of_capture) = (
                suite.on("fold", case).args(flags).text()?,
                suite.pmcconv("fold", &capture).args(flags).text()?,
            );
            ensure!(of_log == of_capture, "they differ with {flags:?}");
        }
        Ok(())
    })?;
    Ok(format!("{cases} captures fold to the same bytes as their logs, with and without --threads"))
}

fn is_context(frame: &str) -> bool {
    frame.eq_ignore_ascii_case("- - kernel - -")
}

pub fn sysprof_reads_ours(suite: &Suite) -> Result<String> {
    let cases = suite.each_case(|case| {
        let (capture, mut ours) = (capture_of(suite, case)?, Stacks::new());
        for (stack, count) in parse_folded(&suite.on("fold", case).arg("--threads").text()?)? {
            // Only a thread with a name of its own has a frame, and stand-ins have round brackets.
            let frames: Vec<_> = stack.split(';').collect();
            let has_own_name = frames[1] != frames[0] && !frames[1].starts_with('[');
            let shown = frames[2 - usize::from(has_own_name)..].iter().map(|frame| {
                frame
                    .strip_prefix('[')
                    .and_then(|frame| frame.strip_suffix(']'))
                    .map_or((*frame).into(), |inner| format!("({inner})"))
            });
            *ours.entry(shown.collect::<Vec<_>>().join(";")).or_default() += count;
        }
        suite.sysprof.iter().try_for_each(|version| {
            let theirs = parse_folded(&oracle(suite, version, "folded", &capture)?)?;
            let theirs =
                map_frames(&theirs, |depth, frame| (depth > 0 && !is_context(frame)).then(|| frame.into()));
            ensure_same(&ours, &theirs).context(*version)
        })
    })?;
    Ok(format!("Sysprof {} gives the stacks and counts of {cases} captures", suite.sysprof.join(" and ")))
}

/// The named frames alone. Sysprof leaves out an address in no map, and 48 merges recursion.
fn named_frames(stacks: &Stacks, keeps: impl Fn(&str) -> bool) -> Stacks {
    let is_stand_in = |frame: &str| {
        ["[", "In file", "In File", "In Kernel", "Unwindable"].iter().any(|start| frame.starts_with(start))
    };
    let named = map_frames(stacks, |depth, frame| {
        (depth > 0 && !is_context(frame) && !is_stand_in(frame) && keeps(frame)).then(|| frame.into())
    });
    let mut merged = Stacks::new();
    for (stack, count) in named {
        let mut frames: Vec<_> = stack.split(';').collect();
        frames.dedup();
        *merged.entry(frames.join(";")).or_default() += count;
    }
    merged
}

pub fn recorded(suite: &Suite) -> Result<String> {
    let folder = suite.shared.join("captures/recorded");
    let fold = |name: &str, flags: &[&str]| {
        parse_folded(&suite.pmcconv("fold", &folder.join(name)).args(flags).text()?)
    };
    let reference = |name: &str| parse_folded(&fs::read_to_string(folder.join(name))?);
    for (capture, theirs) in [("3.46-bundled", "3.46"), ("48-bundled", "48"), ("48-raw", "48")] {
        let (ours, theirs) =
            (fold(&format!("{capture}.syscap"), &[])?, reference(&format!("{capture}.folded-{theirs}"))?);
        ensure_same(&named_frames(&ours, |_| true), &named_frames(&theirs, |_| true)).context(capture)?;
    }
    // Only the test programs are at hand, and Sysprof cannot name the child that did not exec.
    let root = format!("--root={}", folder.join("sysroot").display());
    let source = fs::read_to_string(folder.join("workload.c"))?;
    let definitions = source.lines().filter(|line| line.starts_with(char::is_alphabetic));
    let defined: Vec<_> =
        definitions.filter_map(|line| line.split_once(" (")?.0.rsplit([' ', '*']).next()).collect();
    let is_own = |frame: &str| defined.contains(&frame);
    for version in ["3.46", "48"] {
        let ours = named_frames(&fold(&format!("{version}-raw.syscap"), &[&root, "--no-inline"])?, is_own);
        let theirs =
            named_frames(&reference(&format!("{version}-raw.with-binaries.folded-{version}"))?, is_own);
        ensure!(
            theirs.len() > 4 && ours.values().sum::<u64>() == theirs.values().sum::<u64>(),
            "{version}-raw: the totals differ"
        );
        for (stack, count) in theirs.iter().filter(|(stack, _)| !stack.is_empty()) {
            ensure!(
                ours.get(stack) >= Some(count),
                "{version}-raw: {stack} has {:?}, not {count}",
                ours.get(stack)
            );
        }
        for (event, total) in [("allocations", 10), ("allocated-bytes", 55_000)] {
            ensure!(
                fold(&format!("{version}-memprof.syscap"), &["--event", event])?.values().sum::<u64>()
                    == total,
                "{version}: {event}"
            );
        }
    }
    let twin = |name: &str| {
        suite.pmcconv("fold", &suite.shared.join("captures/api").join(name)).arg("--annotate").text()
    };
    ensure!(
        twin("all-frames-48.syscap")? == twin("all-frames-48-bigendian.syscap")?,
        "the big-endian capture differs"
    );
    Ok("7 captures have the real libraries' named frames and counts, and the big-endian one reads like its twin".into())
}

pub fn edge(suite: &Suite) -> Result<String> {
    let (captures, mut refused) = (files(&suite.shared.join("captures/edge"), ".syscap")?, Vec::new());
    for capture in &captures {
        let (copy, fold) = (suite.scratch("copy.syscap"), suite.pmcconv("fold", capture).output()?);
        if fold.status.code() == Some(1) && fold.stderr.starts_with(b"pmcconv: error: ") {
            refused.push(name_of(capture));
            continue;
        }
        let samples: u64 = parse_folded(&String::from_utf8(fold.stdout)?)?.values().sum();
        ensure!(
            fold.status.success() && samples > 0 && suite.info(capture)?["samples"] == samples,
            "{}",
            capture.display()
        );
        // What crashes Sysprof or hides samples from it must not pass through.
        suite.pmcconv("log2sysprof", capture).arg("-o").arg(&copy).text()?;
        for version in &suite.sysprof {
            let shown: u64 = parse_folded(&oracle(suite, version, "folded", &copy)?)?.values().sum();
            ensure!(shown == samples, "{}: Sysprof {version} shows {shown} of {samples}", capture.display());
        }
    }
    ensure!(refused == ["bad-magic.syscap"], "refused: {refused:?}");
    Ok(format!(
        "{} are read, and written again so that Sysprof shows every sample; bad-magic is refused",
        captures.len() - 1
    ))
}

pub fn rewritten(suite: &Suite) -> Result<String> {
    let originals = [
        files(&suite.shared.join("captures/api"), ".syscap")?,
        files(&suite.shared.join("captures/recorded"), ".syscap")?,
    ]
    .concat();
    let (copy, mut compared) = (suite.scratch("copy.syscap"), 0);
    for original in &originals {
        let bytes = fs::read(original)?;
        let capture = Capture::parse(&bytes)?;
        let mut writer = Writer::new(Vec::new(), capture.header())?;
        capture.frames().try_for_each(|frame| anyhow::Ok(writer.write(&frame?)?))?;
        fs::write(&copy, writer.finish()?)?;
        for version in &suite.sysprof {
            // 3.46 stops at the frame types of 48, and on x86 neither reads a big-endian file.
            let theirs = match name_of(original).contains("bigendian") {
                true if *version == "48" => fs::read_to_string(original.with_extension("dump"))?,
                false if *version == "48" || capture.counts()?.keys().all(|kind| kind.0 < 16) => {
                    oracle(suite, version, "dump", original)?
                }
                _ => continue,
            };
            let ours = oracle(suite, version, "dump", &copy)?;
            let difference = ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs);
            ensure!(ours == theirs, "{} in {version}: {difference:?}", original.display());
            compared += 1;
        }
    }
    Ok(format!(
        "{} captures were read and written again; {compared} dumps by the real libraries are identical",
        originals.len()
    ))
}
