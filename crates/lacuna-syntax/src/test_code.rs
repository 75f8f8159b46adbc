//! Which paths hold test code, and not the product.

use crate::Pattern;

static TEST_PATH: Pattern = Pattern::new(
    r"(?x) (^|/) (
        (tests? | Tests | __tests__ | specs? | [^/]+\.(Unit|Integration|Functional|Acceptance)?Tests? | [^/]+\.[A-Za-z0-9]*Tests) /
      | [^/]+\.Tests?\.[^/]+/
      | (?i: test_[^./]+ | [^/]+_(test|spec) | [^/]+\.(test|spec|e2e-spec)(\.[^./]+)? ) \.[^./]+$
    )",
);

static SUPPORT_PATH: Pattern = Pattern::new(
    r"(?x) (^|/) (
        ( (?i: test(s|ing|data|kit|bench|[-_]?(utils?|helpers?|support|fixtures|framework|suite)) )
        | Test | Tests?\.[^/]+ | (__)?(?i: mocks? | fakes? )(__)? | __fixtures__ | benches
        | [^/]+ ( [-_]tests | [a-z0-9]Tests ) | (unit|integration|functional|android)[-_]?[Tt]ests?
        ) /
      | ( tests? | testing | conftest | doctests? | test[-_]?([Uu]tils?|[Hh]elpers?) | [^/]+_tests
        | (?i: mocks? | fakes? ) | (mock|fake)[-_][^/]+ | [^/]+[-_.](mock|fake)s?
        ) \.[^./]+$
      | (mock|fake)[a-z]+/[^/]+\.go$
    )",
);
static GO_TEST_PACKAGE: Pattern = Pattern::new(r"(?:^|/)([a-z0-9_]+test)/[^/]+\.go$");
static ENDS_IN_TEST_BY_CHANCE: Pattern = Pattern::new(
    r"(la|con|at|pro|de|grea|fas|shor|smar|ligh|tigh|brigh|sof|hot|fit|quie|stric|remo|back|speed|pen)test$",
);

/// Whether a runner's or a language's convention makes this a test. `path` is relative to the
/// project, with `/`.
pub fn is_test_path(path: &str) -> bool {
    TEST_PATH.is_in(path)
}

/// Whether it is named as fakes and other helpers of tests usually are, which is less certain.
pub fn is_test_support_path(path: &str) -> bool {
    SUPPORT_PATH.is_in(path)
        || GO_TEST_PACKAGE.find(path).any(|(_, name)| !ENDS_IN_TEST_BY_CHANCE.is_in(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(rule: fn(&str) -> bool, matching: &str, others: &str) {
        matching.split_whitespace().for_each(|path| assert!(rule(path), "{path}"));
        others.split_whitespace().for_each(|path| assert!(!rule(path), "{path}"));
    }

    #[test]
    fn knows_test_paths_from_look_alikes() {
        check(
            is_test_path,
            "a/tests/b.py spec/a.rb __tests__/a.js Test_a.py a_test.go a_SPEC.rb a.test.d.ts \
             a.b.spec.ts Tests/a.cs Shop.Tests/a.cs src/A.B.UnitTests/c/a.cs A.Tests.Unit/a.cs",
            "attests/a.py test.py test_.py protest_a.py a_test/b.go Shop.Contests/a.cs Lab/BloodTest.cs",
        );
    }

    #[test]
    fn knows_test_support_from_look_alikes() {
        check(
            is_test_support_path,
            "net/httptest/a.go __mocks__/a.js a/fake/b.go mock_db.go db.mock.ts conftest.py \
             testutil/a.go app/tests.py ShopTests/a.cs",
            "latest/a.go contest/a.go httptest/a.py mockup/a.js faker.py hammock.rb testimony/a.go",
        );
    }
}
