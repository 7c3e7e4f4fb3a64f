//! Building for FreeBSD on another system.

use crate::shell::{self, Run, command};
use anyhow::{Context, Result, ensure};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const TARGET: &str = "x86_64-unknown-freebsd";
const LOADER: &[u8] = b"/libexec/ld-elf.so.1";
/// Rust asks the linker for these libraries and flags, which are not needed and which zig does not know.
const UNUSED_ARGUMENTS: &str =
    "-lkvm|-lmemstat|-lprocstat|-ldevstat|-lgcc_s|-lrt|-lutil|-lexecinfo|-m64|-Wl,--fix-cortex*";

/// Cargo, set to build the standard library too, from this toolchain's sources or from conda-forge's.
fn cargo(task: &str) -> Result<Command> {
    let within = "lib/rustlib/src/rust/library";
    let mut library = Path::new(command!("rustc", "--print=sysroot").text()?.trim()).join(within);
    if !library.exists() {
        let version = command!("rustc", "--version").text()?;
        let version = version.split(' ').nth(1).context("rustc gives no version")?;
        let prefix = shell::target_dir().join(format!("rust-src-{version}"));
        library = prefix.join(within);
        if !library.exists() {
            let package = format!("rust-src={version}");
            command!("micromamba", "create", "-qy", "--no-deps", "-c", "conda-forge", "-p", prefix, package)
                .show()
                .context("this needs `rustup component add rust-src`, or micromamba")?;
        }
    }
    let mut cargo = shell::cargo();
    cargo.env("RUSTC_BOOTSTRAP", "1").env("__CARGO_TESTS_ONLY_SRC_ROOT", library);
    cargo.args([task, "--locked", "-Zbuild-std=std,panic_unwind", "--target", TARGET]);
    Ok(cargo)
}

pub fn check() -> Result<()> {
    cargo("check")?.arg("--workspace").show()
}

/// Links with zig, which carries stubs of FreeBSD's C library. Returns the binary's path.
pub fn build() -> Result<PathBuf> {
    command!("python3", "-m", "ziglang", "version").text().context("this needs `pip install ziglang`")?;
    let linker = shell::target_dir().join("zig-freebsd");
    let script = format!(
        "#!/bin/sh\nfor a do shift; case $a in {UNUSED_ARGUMENTS}) ;; *) set -- \"$@\" \"$a\" ;; esac; done\n\
         exec python3 -m ziglang cc -target x86_64-freebsd \"$@\" -lunwind\n"
    );
    std::fs::write(&linker, script)?;
    std::fs::set_permissions(&linker, std::fs::Permissions::from_mode(0o755))?;
    cargo("build")?
        .args(["--release", "-p", "pmcconv"])
        .env("CARGO_TARGET_X86_64_UNKNOWN_FREEBSD_LINKER", &linker)
        .show()?;
    let binary = shell::target_dir().join(TARGET).join("release/pmcconv");
    let bytes = std::fs::read(&binary)?;
    let names_loader = bytes.windows(LOADER.len()).any(|text| text == LOADER);
    ensure!(names_loader, "{} is no FreeBSD program", binary.display());
    Ok(binary)
}
