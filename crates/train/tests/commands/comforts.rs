//! Help, completions and the schema.

use serde_json::Value;

use crate::workspace::Workspace;

#[test]
fn every_command_has_examples_and_completions() {
    let here = Workspace::new();
    let help = here.run("causalrep --help").succeeded().stdout;
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<&str> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(commands.contains(&"export") && help.contains("Examples:"), "{help}");
    for command in &commands {
        assert!(
            here.run(&format!("causalrep {command} --help")).succeeded().stdout.contains("Examples:"),
            "{command}"
        );
    }
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = here.run(&format!("causalrep completions {shell}")).succeeded().stdout;
        assert!(commands.iter().all(|command| script.contains(command)), "{shell}");
    }
    here.run("causalrep completions tcsh").failed(2, &["bash"]);
}

#[cfg(unix)]
#[test]
fn bash_completes_a_flag_of_train() {
    let script = Workspace::new().run("causalrep completions bash --train").succeeded().stdout;
    let ask = "COMP_WORDS=(train --res); COMP_CWORD=1; _train train --res train; echo ${COMPREPLY[@]}";
    let answer = crate::workspace::Outcome::of(
        std::process::Command::new("bash").args(["-c", &format!("{script}\n{ask}")]),
    );
    assert_eq!(answer.succeeded().stdout, "--resume\n");
}

#[test]
fn the_manual_has_every_key_of_the_schema() {
    let schema: Value =
        serde_json::from_str(&Workspace::new().run("causalrep schema").succeeded().stdout).unwrap();
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/config.md")).unwrap();
    let sections =
        schema["definitions"].as_object().unwrap().values().filter_map(|part| part["properties"].as_object());
    let keys: Vec<&String> = sections.flat_map(|keys| keys.keys()).collect();
    assert!(keys.len() > 100, "{keys:?}");
    for key in keys {
        assert!(manual.contains(&format!("`{key}`")), "{key}");
    }
}
