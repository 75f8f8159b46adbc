//! Which paths hold test code, and not the product.

use crate::Pattern;

static TEST_PATH: Pattern = Pattern::new(
    r"(?x) (^|/) (
        (tests? | __tests__ | specs?) /
      | (?i: test_[^./]+ | [^./]+_(test|spec) | [^./]+\.(test|spec)(\.[^./]+)? ) \.[^./]+$
    )",
);

/// `path` is relative to the project, with `/`.
pub fn is_test_path(path: &str) -> bool {
    TEST_PATH.is_in(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_test_paths_from_look_alikes() {
        for path in
            "a/tests/b.py spec/a.rb __tests__/a.js Test_a.py a_test.go a_SPEC.rb a.test.d.ts"
                .split(' ')
        {
            assert!(is_test_path(path), "{path}");
        }
        for path in "attests/a.py Tests/a.cs test.py test_.py protest_a.py a_test/b.go".split(' ') {
            assert!(!is_test_path(path), "{path}");
        }
    }
}
