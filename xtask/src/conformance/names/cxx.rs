//! A C++20 program, built as FreeBSD 15 would build it: with clang 19, libc++ and lld.

use super::code::Code;
use super::sampling::Capture;
use super::{comparison, demangling};
use crate::conformance::suite::Suite;
use crate::shell::{Run, command, tool};
use anyhow::{Result, ensure};

/// The first build has a symbol for every function, and the second has inlined frames.
const OPTIMISATION_LEVELS: [&str; 2] = ["-O0", "-O2"];

pub fn check(suite: &Suite) -> Result<String> {
    let mut findings = Vec::new();
    let mut has_failed = false;
    for level in OPTIMISATION_LEVELS {
        let program = suite.scratch(&format!("modern{level}"));
        command!("clang++-19", tool("modern.cpp"), "-o", program)
            .args(["-std=c++20", "-stdlib=libc++", "-fuse-ld=lld", "-g", level])
            .text()?;
        let code = Code::disassemble(&program)?;
        let capture = Capture::write(&code, &program.with_extension("syscap"))?;
        let mangled = capture.frames(suite, &["--no-demangle"])?;
        let outcomes = [
            comparison::compare(&mangled, &code, &program),
            demangling::compare(&mangled, &capture.frames(suite, &[])?),
        ];
        for outcome in outcomes {
            has_failed |= outcome.is_err();
            let finding = outcome.unwrap_or_else(|error| format!("{error:#}"));
            findings.push(format!("with {level}, {finding}"));
        }
    }
    ensure!(!has_failed, "{}", findings.join("\n    "));
    Ok(findings.join("; "))
}
