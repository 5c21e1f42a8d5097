//! The `causalrep` command.

fn main() -> std::process::ExitCode {
    // SAFETY: no other thread exists yet.
    unsafe { causalrep_train::causalrep_main(std::env::args_os().collect(), std::env::current_exe()) }.into()
}
