//! Durations as fixtures write them: Go's `1h30m`, and days.

use std::time::Duration;

/// Empty text is no time.
pub fn duration(text: &str) -> Result<Duration, String> {
    let parse = || {
        let (mut rest, mut total) = (if text == "0" { "" } else { text }, Duration::ZERO);
        while !rest.is_empty() {
            let (count, after) = rest.split_at(rest.find(char::is_alphabetic)?);
            rest = after.trim_start_matches(char::is_alphabetic);
            let nanoseconds = match &after[..after.len() - rest.len()] {
                "ns" => 1.0,
                "us" | "µs" => 1e3,
                "ms" => 1e6,
                "s" => 1e9,
                "m" => 60e9,
                "h" => 3_600e9,
                "d" => 86_400e9,
                _ => return None,
            };
            let count = count.parse::<f64>().ok().filter(|count| *count >= 0.0)?;
            total =
                total.checked_add(Duration::from_nanos((count * nanoseconds).round() as u64))?;
        }
        Some(total)
    };
    parse().ok_or_else(|| format!("`{text}` is not a duration"))
}
