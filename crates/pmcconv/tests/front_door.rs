//! The library gives what the command gives.

use pmcconv::{By, Cell, OutputFormat, Reader};
use std::process::Command;

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../corpora/14-amd64");

#[test]
fn every_format_has_the_commands_bytes_with_and_without_a_root() {
    let log = format!("{CORPUS}/sys-threads/log.pmc");
    for root in [Some(format!("{CORPUS}/root")), None] {
        let reader = root.iter().fold(Reader::new(), Reader::root);
        let profile = reader.open(&log).unwrap();
        for &format in OutputFormat::ALL.iter().filter(|format| !format.is_folder()) {
            let mut command = Command::new(env!("CARGO_BIN_EXE_pmcconv"));
            command.args(["convert", &log, "--to", format.name(), "-o", "-"]);
            command.args(root.iter().flat_map(|root| ["-r", root]));
            let expected = command.output().unwrap().stdout;

            let mut written = Vec::new();
            profile.write(format, &mut written).unwrap();
            assert!(!written.is_empty() && written == expected, "{} differs", format.name());
        }
    }
}

#[test]
fn a_table_has_rows_and_stacks_have_frames() {
    let profile = Reader::new().read(&b"main;work 5\nmain 1\n"[..]).unwrap();
    let table = profile.table(&profile.view(), By::Function).unwrap();
    assert_eq!(table.columns()[2], "self");
    assert_eq!(table.rows()[0][0], Cell::Text("work".into()));
    assert_eq!(table.rows()[0][2], Cell::Count(5));

    let stacks = profile.stacks(&profile.view()).unwrap();
    let depths: Vec<_> = stacks.rows.iter().map(|row| stacks.stack(row).len()).collect();
    assert_eq!(depths, [1, 2]);
}

#[test]
fn errors_name_the_file_or_the_folder() {
    let not_a_profile = format!("{CORPUS}/root/bin/sh");
    let error = Reader::new().open(&not_a_profile).unwrap_err().to_string();
    assert!(error.starts_with(&format!("{not_a_profile}: not a profile")), "{error}");

    let error = Reader::new().root("no-such-root").open(&not_a_profile).unwrap_err().to_string();
    assert_eq!(error, "no-such-root: no such folder");
}
