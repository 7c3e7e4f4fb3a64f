//! C++ names, and the suffixes that compilers add.

use crate::support::Scratch;

#[test]
fn builds_of_one_function_merge_but_numbered_processes_do_not() {
    let folded = "python3.11;parse.llvm.1 1\npython3.11;parse.llvm.2 2\nworker.2;parse.part.0 4\n";
    let scratch = Scratch::new();
    scratch.write("in", folded);
    assert_eq!(scratch.out("pmcconv fold in"), "python3.11;parse 3\nworker.2;parse.part.0 4\n");
    assert_eq!(scratch.out("pmcconv fold in --no-demangle"), folded);
}
