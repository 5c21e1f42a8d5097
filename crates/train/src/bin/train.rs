//! The `train` command: the same as `causalrep train`.

fn main() -> std::process::ExitCode {
    causalrep_train::train_main()
}
