//! What counts as now. There is no clock: it is a fixed time, or else the history says.

use lacuna_db::{Context, Database, Db};

use crate::{FarFuture, Timestamp, totals};

lacuna_db::setting!(FixedNow: Option<Timestamp>, HIGH);

/// Sets the time that ages are measured from. With `None` the history decides.
pub fn fix_now(db: &mut Database, time: Option<Timestamp>) {
    FixedNow::install(db, time);
}

/// The fixed time, or else the newest event or report that can be believed.
pub fn now(db: &dyn Db) -> Option<Timestamp> {
    FixedNow::current(db).or_else(|| newest_run_time(db))
}

pub fn newest_run_time(db: &dyn Db) -> Option<Timestamp> {
    let totals = totals(db);
    let of_events = totals.far_future.as_ref().map(|stray| stray.credible).or(totals.last);
    let times = of_events.into_iter().chain(crate::reports::pages(db).last_time());
    times.max_by_key(|time| time.instant())
}

/// Whether `time` is more than `days` times 24 hours before `now`. Findings that ask this way
/// lapse when the answer changes.
pub fn is_older_than(cx: &Context<'_>, time: Timestamp, days: u32, now: Timestamp) -> bool {
    cx.has_passed(time.instant_after(days).saturating_add(1), now.instant())
}

/// The events from the far future. A fixed time vouches for the dates up to it.
pub fn stray_events(db: &dyn Db) -> Option<&FarFuture> {
    let fixed = FixedNow::current(db);
    totals(db)
        .far_future
        .as_ref()
        .filter(|stray| fixed.is_none_or(|now| now.utc_day() < stray.first_day))
}

/// A firewall: unlike "now", an append leaves it as it is.
#[salsa::tracked(returns(copy))]
pub fn first_stray_day(db: &dyn Db) -> Option<i64> {
    stray_events(db).map(|stray| stray.first_day)
}
