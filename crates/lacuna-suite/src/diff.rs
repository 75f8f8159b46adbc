//! An edit as a unified diff that is safe to show.

use lacuna_db::text::printable;
use lacuna_redact::redact;
use similar::TextDiff;

/// Secrets are masked and terminal controls spelt out, so this is for reading, not for `patch`.
pub fn unified_diff(path: &str, before: &str, after: &str) -> String {
    let (path, before, after) = (printable(path), shown(before), shown(after));
    let diff = TextDiff::from_lines(&before, &after);
    diff.unified_diff().header(&format!("a/{path}"), &format!("b/{path}")).to_string()
}

fn shown(text: &str) -> String {
    let text = redact(text).replace("\r\n", "\n").replace('\r', "\n");
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_gives_nothing_away() {
        let before = "headers:\r\n  A: 1\r\n  B: hunter2\r\nnext: 2\r\n# \x1b[2J\r\n";
        assert_eq!(
            unified_diff("a.yaml", before, &format!("{before}new: 1\r\n")),
            "--- a/a.yaml\n+++ b/a.yaml\n@@ -3,3 +3,4 @@\n   B: *******\n next: 2\n # \\u{1b}[2J\n+new: 1\n"
        );
    }
}
