//! The `train` command: the same as `causalrep train`.

fn main() -> std::process::ExitCode {
    // SAFETY: no other thread exists yet.
    unsafe { causalrep_train::train_main(std::env::args_os().collect()) }.into()
}
