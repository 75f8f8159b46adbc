//! A test's health, from the order of its verdicts.

use crate::Verdict;

const FAILING_FAILURES: usize = 2;
const REGRESSED_FAILURES: usize = 3;
const PASSES_AFTER_ONE_STRETCH: usize = 5;
const PASSES_AFTER_MANY: usize = 20;

/// Each holds the length of the step's final streak.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trend {
    Failing(usize),
    Regressed(usize),
    /// Only worth saying of a step that `plan` has something against.
    Recovered(usize),
}

impl Trend {
    /// `verdicts` are oldest first.
    pub fn of(verdicts: impl Iterator<Item = Verdict>) -> Option<Self> {
        // An environment error says nothing of the step, and a RETRY step fails as INCONCLUSIVE.
        let passed: Vec<_> = verdicts
            .filter(|&verdict| verdict != Verdict::EnvError)
            .map(|verdict| verdict == Verdict::Pass)
            .collect();
        let streaks: Vec<_> =
            passed.chunk_by(bool::eq).map(|streak| (streak[0], streak.len())).collect();
        match streaks[..] {
            [(false, failures @ FAILING_FAILURES..)] => Some(Self::Failing(failures)),
            [.., (false, failures @ REGRESSED_FAILURES..)] => Some(Self::Regressed(failures)),
            [_, (true, passes @ PASSES_AFTER_ONE_STRETCH..)]
            | [_, _, (true, passes @ PASSES_AFTER_ONE_STRETCH..)]
            | [.., _, (true, passes @ PASSES_AFTER_MANY..)] => Some(Self::Recovered(passes)),
            _ => None,
        }
    }

    pub fn rule(kind: &str) -> Option<String> {
        Some(match kind {
            "step-failing" => format!("no pass, and {FAILING_FAILURES} or more failures"),
            "step-regressed" => {
                format!("a pass, and then the last {REGRESSED_FAILURES} verdicts are failures")
            }
            "step-recovered" => {
                format!(
                    "{PASSES_AFTER_ONE_STRETCH} passes after one stretch of failures, or {PASSES_AFTER_MANY} after several"
                )
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_rule_that_fits_decides() {
        for (strip, expected) in [
            ("PFFFFFF", Some(Trend::Regressed(6))),
            ("FFPPPPP", Some(Trend::Recovered(5))),
            ("PFPFPF", None),
            ("FFFFFF", Some(Trend::Failing(6))),
            ("IEI", Some(Trend::Failing(2))),
            ("EFE", None),
            ("PFF", None),
            ("PFEIEF", Some(Trend::Regressed(3))),
            ("PPIFPPEPPP", Some(Trend::Recovered(5))),
            ("FPPPP", None),
            ("FPFPPPPPPPPPPPPPPPPPPP", None),
            ("FPFPPPPPPPPPPPPPPPPPPPP", Some(Trend::Recovered(20))),
            ("PPPPPPPPPPPPPPPPPPPPPP", None),
        ] {
            let verdict = |letter| {
                Verdict::ALL
                    .into_iter()
                    .find(|verdict| verdict.token().starts_with(letter))
                    .unwrap()
            };
            assert_eq!(Trend::of(strip.chars().map(verdict)), expected, "{strip}");
        }
    }
}
