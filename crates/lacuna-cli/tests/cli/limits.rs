//! Each stated limit, on every kind of file that it applies to, and streams and disks that fail.

use super::*;

/// A file, a command that reads it, and the exit code when the file is unusable.
const READERS: [(&str, &str, i32); 8] = [
    ("b.e2e.yaml", "validate", 4),
    ("lacuna.yaml", "plan", 2),
    ("lacuna-baseline.yaml", "check", 2),
    ("rules.yaml", "rules board", 2),
    ("lacuna-ledger.yaml", "select", 2),
    ("app.yaml", "flows app.yaml", 2),
    ("rooms/more.yaml", "flows app.yaml", 2),
    ("flows/more.yaml", "flows app.yaml", 2),
];

fn project() -> Case {
    let case = Case::example("fixtures/lending");
    case.write("a.e2e.yaml", SUITE);
    case
}

/// Every reader fails, and names the file that `spoil` made and the cause.
#[track_caller]
fn check_refused(cause: &str, spoil: impl Fn(&Case, &str)) {
    for (path, command, code) in READERS {
        let case = project();
        _ = fs::remove_file(case.path(path));
        spoil(&case, path);
        let ran = case.run(command);
        let said = format!("{}{}", ran.stdout, ran.stderr);
        assert!(ran.code == code && said.contains(path) && said.contains(cause), "{path}: {ran:?}");
    }
}

#[test]
fn an_alias_bomb_is_refused() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let bomb = "a0: &a0 [x]\n".to_owned() + &(1..12).map(level).collect::<String>();
    check_refused("aliases expand past the limit", |case, path| case.write(path, &bomb));
}

#[test]
fn deep_nesting_is_refused() {
    check_refused("limit of 64 levels", |case, path| case.write(path, "[\n".repeat(5000)));
}

#[test]
fn a_huge_file_is_refused() {
    check_refused("over the limit", |case, path| {
        fs::File::create(case.path(path)).unwrap().set_len(17 << 20).unwrap();
    });
}

#[test]
fn a_pipe_in_place_of_a_file_is_never_opened() {
    check_refused("not a regular file", |case, path| {
        assert!(Command::new("mkfifo").arg(case.path(path)).status().unwrap().success());
    });
}

#[test]
fn a_deep_or_endless_document_is_refused() {
    let case = project();
    case.write("deep.json", "[".repeat(100_000));
    for command in ["propose --from", "rules import", "scaffold --intent", "plan --catalogue"] {
        case.run(&format!("{command} deep.json")).assert_refused(2, "deep.json");
        case.run(&format!("{command} /dev/zero")).assert_refused(2, "over the limit");
    }
}

#[test]
fn a_closed_stdout_hides_no_failure() {
    let case = project();
    case.write("b.e2e.yaml", "steps: 1");
    case.write("a.py", "def pay():\n    raise NotImplementedError\n");
    for (command, code) in
        [("check", 5), ("stubs", 5), ("validate", 4), ("flows app.yaml --require-all-branches", 1)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::from(case.command(command).stdout(writer).output().unwrap());
        assert!(ran.code == code && !ran.stderr.contains("stdout"), "{command}: {ran:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_stdout_is_an_error() {
    let case = project();
    for command in ["plan --json", "check", "select", "flows app.yaml"] {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let ran = Ran::from(case.command(command).stdout(full).output().unwrap());
        ran.assert_refused(2, "stdout: cannot be written");
    }
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    for (path, command) in [
        ("rules.yaml", "rules add more"),
        ("lacuna-baseline.yaml", "baseline update"),
        ("lacuna.yaml", "init --force"),
        ("report.json", "plan --output report.json"),
    ] {
        let case = Case::new(&[("a.e2e.yaml", "steps: ["), (path, "version: 1\n")]);
        // With the signal ignored, a write past the limit fails as it does on a full disk.
        let script = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {command}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_lacuna")]).current_dir(case.0.path());
        let ran = Ran::from(shell.output().unwrap());
        let message = format!("{path}: cannot be written");
        assert!(ran.code == 2 && ran.stderr.contains(&message), "{ran:?}");
        assert_eq!(case.read(path), "version: 1\n");
        assert_eq!(fs::read_dir(case.0.path()).unwrap().count(), 2, "{command}");
    }
}
