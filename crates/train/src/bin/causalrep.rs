//! The `causalrep` command.

fn main() -> std::process::ExitCode {
    causalrep_train::causalrep_main()
}
