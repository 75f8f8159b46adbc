use insta_cmd::assert_cmd_snapshot;

use super::*;

#[test]
fn lists_the_types_by_family() {
    assert_cmd_snapshot!(Case::new(&[("rpc.json", PLUGIN)]).command("list --catalogue rpc.json"));
}

#[test]
fn json_has_vouchfxs_shape() {
    let ran = Case::new(&[("rpc.json", PLUGIN)]).run("list --json --catalogue rpc.json");
    assert_eq!(ran.json()["stepTypes"].as_array().unwrap().len(), 26);
    let from = ran.stdout.find(r#"      "type": "rpc.call""#).unwrap();
    let to = ran.stdout.find(r#"      "type": "storage-assert.s3""#).unwrap();
    insta::assert_snapshot!(ran.stdout[from..to]);
}

#[test]
fn an_unusable_catalogue_names_its_file() {
    let case = Case::new(&[
        ("a.e2e.yaml", SUITE),
        ("part.json", r#"{"stepTypes": [{"type": "rpc.call"}]}"#),
        ("bad.json", "["),
    ]);
    for command in ["list", "plan"] {
        case.run(&format!("{command} --catalogue part.json"))
            .assert_refused(3, "part.json: the catalogue is incomplete: 'rpc.call' has no");
        case.run(&format!("{command} --catalogue bad.json"))
            .assert_refused(2, "bad.json: not a `list --json` document");
        case.run(&format!("{command} --catalogue none.json"))
            .assert_refused(2, "none.json: the catalogue is unusable");
    }
}
