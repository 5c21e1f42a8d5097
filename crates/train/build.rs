//! Two linker options that take a seventh off each binary. Each is tried first, since GNU ld cannot merge
//! identical functions, and a glibc before 2.36 cannot load packed relocations.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

const OPTIONS: [&str; 2] = ["-Wl,--icf=all", "-Wl,-z,pack-relative-relocs"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).unwrap_or_default();
    // Another linker or another system might not do what the trial did.
    let is_native = variable("TARGET") == variable("HOST") && variable("RUSTC_LINKER").is_empty();
    if !variable("TARGET").contains("linux") || !is_native {
        return Ok(());
    }
    let trial = PathBuf::from(variable("OUT_DIR")).join("trial");
    let source = trial.with_extension("rs");
    fs::write(&source, "fn main() {}")?;
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    for option in OPTIONS {
        let mut link = Command::new(variable("RUSTC"));
        link.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
        link.arg(format!("-Clink-arg={option}")).arg(&source).arg("-o").arg(&trial);
        if succeeds(&mut link) && succeeds(&mut Command::new(&trial)) {
            println!("cargo::rustc-link-arg-bins={option}");
        }
    }
    Ok(())
}
