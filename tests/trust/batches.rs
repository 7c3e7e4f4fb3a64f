//! Batches name their inputs, and outputs are whole or absent.

use crate::support::{Scratch, THREADS, has, json_lines};

const LOG: &str = "corpora/14-amd64/sys-threads/log.pmc";

#[test]
fn the_output_of_a_namesake_is_not_kept_or_replaced_in_silence() {
    let scratch = Scratch::new();
    scratch.write("pmc.out.1", "main;one 1\n");
    scratch.write("pmc.out.2", "main;two 1\n");
    assert!(!scratch.ok("pmcconv flame pmc.out.1").err.contains("warning"));
    let skipped = scratch.ok("pmcconv flame pmc.out.2 --skip-existing");
    has(&skipped.err, "pmc.out.svg exists, but that may have been made of pmc.out.1");
    has(
        &scratch.ok("pmcconv flame pmc.out.2").err,
        "replacing pmc.out.svg, which may have been made of pmc.out.1",
    );
    assert!(!scratch.ok("pmcconv flame pmc.out.[12]; pmcconv flame pmc.out.[12]").err.contains("warning"));

    let rotated = scratch
        .ok("rm pmc.out.1; touch -t 200001010000 pmc.out.svg; pmcconv flame pmc.out.2 --skip-existing");
    has(&rotated.err, "older than the input");
}

#[test]
fn copies_conversions_and_notes_beside_an_input_are_no_namesakes() {
    let scratch = Scratch::new();
    scratch.write("run.md", "These are notes on the run.\n");
    scratch.ok(&format!("cp {LOG} run.pmc; gzip -c run.pmc > run.pmc.gz"));
    let script = "for command in log2sysprof 'convert --to folded' flame flame 'flame --skip-existing'; do
        pmcconv $command run.pmc -r corpora/14-amd64/root; done; pmcconv flame run.folded";
    let messages = scratch.ok(script).err;
    assert!(!messages.contains("warning"), "{messages}");
}

#[test]
fn a_folder_is_whole_or_absent_and_other_files_in_it_stay() {
    let scratch = Scratch::new();
    let convert = format!("pmcconv convert {THREADS} --to gprof -o out/g");
    scratch.fails(&format!("ulimit -f 1; {convert}"), 1, "cannot write out/g");
    assert_eq!(scratch.out("ls -A out"), "");

    scratch.ok(&format!("{convert} --skip-existing"));
    scratch.write("out/g/notes", "mine");
    let files = scratch.list("out/g");
    let spoil = || files.iter().for_each(|file| scratch.write(&format!("out/g/{file}"), "earlier"));
    let spoiled = || files.iter().filter(|file| scratch.read(&format!("out/g/{file}")) == b"earlier").count();
    spoil();
    scratch.fails(&format!("ulimit -f 1; {convert}"), 1, "cannot write out/g");
    assert_eq!(spoiled(), files.len());
    scratch.ok(&convert);
    assert_eq!(spoiled(), 1);
    assert_eq!(scratch.out("ls -A out/g"), "CLOCK.PROF\nnotes\n");
}

#[test]
fn ignored_signals_stay_ignored_once_a_file_has_been_written() {
    for signal in ["INT", "TERM"] {
        let scratch = Scratch::new();
        scratch.write("first", "a;b 1\n");
        // Pipes are read one at a time, so opening the second waits until the first output is written.
        scratch.ok(&format!(
            "mkfifo one two; trap '' {signal}
            pmcconv flame one two &
            cat first > one; exec 3> two
            kill -{signal} $!; sleep 0.2
            cat first >&3; exec 3>&-; wait $!"
        ));
        has(&scratch.text("two.svg"), "</svg>");
    }
}

#[test]
fn a_merge_says_whom_it_leaves_out_and_each_input_has_its_own_warnings() {
    let scratch = Scratch::new();
    scratch.write("text.folded", "a;b 1\n");
    scratch.write("cut.pmc", &scratch.read(LOG)[..100_001]);
    let merged = scratch.ok(&format!("pmcconv fold --merge {LOG} cut.pmc text.folded --summary summary"));
    has(&merged.err, "all samples of text.folded are left out");
    let lines = json_lines(&scratch.text("summary"));
    let inputs_told = |part: &str| -> Vec<_> {
        let told = lines.iter().filter(|line| line["warnings"].to_string().contains(part));
        told.map(|line| line["input"].as_str().unwrap()).collect()
    };
    assert_eq!(inputs_told("are left out"), ["text.folded"]);
    assert_eq!(inputs_told("--root"), [LOG, "cut.pmc"]);
    assert!(lines[0]["warnings"].as_array().unwrap().len() < lines[1]["warnings"].as_array().unwrap().len());

    let all = scratch.ok(&format!("pmcconv report --merge --all-events {THREADS} text.folded"));
    assert!(!all.err.contains("left out"), "{}", all.err);
}

#[test]
fn a_warning_that_is_told_once_names_the_other_inputs() {
    let scratch = Scratch::new();
    scratch.ok(&format!("cp {LOG} a; cp {LOG} b; cp {LOG} c"));
    let messages = scratch.ok("pmcconv fold a b c -r corpora/14-amd64/root --time 100s..200s").err;
    assert_eq!(messages.matches("warning:").count(), 1, "{messages}");
    has(&messages, "warnings above also apply to b, c;");
}

#[test]
fn a_list_of_files_reads_as_windows_saves_it() {
    let scratch = Scratch::new();
    scratch.write("a b", "a 1\n");
    scratch.write("é", "b 2\n");
    scratch.write("padded ", "c 3\n");
    let list = "\u{feff}\"a b\"\r\n\r\n  \r\né    \r\npadded \r\n";
    let encodings = [
        list.as_bytes().to_vec(),
        list.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        list.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for bytes in encodings {
        scratch.write("list", bytes);
        assert_eq!(scratch.out("pmcconv fold --files-from list"), "a 1\nb 2\nc 3\n");
    }
}

#[test]
fn callers_name_the_functions_that_a_pattern_matched() {
    let scratch = Scratch::new();
    scratch.write("a.folded", "main;mtx_lock 5\nmain;rw_lock;mtx_lock 3\nmain;other 2\n");
    let several = "function,relation,count,count_percent\nmain,caller,8,100.0000\nrw_lock,caller,3,37.5000\n\
        mtx_lock,total,8,100.0000\nrw_lock,total,3,37.5000\nmtx_lock,self,8,100.0000\n";
    assert_eq!(scratch.out("pmcconv report a.folded --callers lock --csv"), several);
    has(
        &scratch.out("pmcconv report a.folded --callers lock"),
        "2 functions that match 'lock' (mtx_lock, rw_lock)",
    );
    let one = scratch.json("pmcconv report a.folded --callees oth --json");
    has(one["title"].as_str().unwrap(), "other in ");
    assert_eq!(one["rows"][0]["function"], "other");
}

/// Only Linux follows links whose targets are together longer than a path may be.
#[cfg(target_os = "linux")]
#[test]
fn a_folder_whose_real_path_is_too_long_is_searched() {
    let script = "long=$(printf %0250d 0); ln -s . 0
        for link in 0 1 2 3 4 5; do
            mkdir -p $link/$long/$long/$long; ln -s $link/$long/$long/$long $((link + 1))
        done
        mkdir 6/below; echo 'a 1' > 6/a.folded; echo 'b 2' > 6/below/b.folded
        pmcconv fold 6/";
    assert_eq!(Scratch::new().out(script), "a 1\nb 2\n");
}

#[test]
fn an_earlier_merge_is_not_added_to_its_inputs_in_silence() {
    let scratch = Scratch::new();
    scratch.write("runs/a.folded", "main;one 1\n");
    scratch.write("runs/b.folded", "main;two 2\n");
    assert!(!scratch.ok("pmcconv convert --merge runs --to folded").err.contains("warning"));
    has(&scratch.ok("pmcconv fold --merge runs").err, "runs/merged.folded is named like the output");
    for inputs in ["runs", "--merge runs/merged.folded runs/a.folded"] {
        assert!(!scratch.ok(&format!("pmcconv fold {inputs}")).err.contains("warning"));
    }
}
