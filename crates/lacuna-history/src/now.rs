//! What counts as now. There is no clock: it is a fixed time, or else the history says.

use lacuna_db::{Database, Db};
use salsa::{Durability, Setter};

use crate::{FarFuture, Timestamp, totals};

#[salsa::input(singleton)]
struct FixedNow {
    #[returns(copy)]
    time: Option<Timestamp>,
}

/// Sets the time that ages are measured from. With `None` the history decides.
pub fn fix_now(db: &mut Database, time: Option<Timestamp>) {
    match FixedNow::try_get(db) {
        None => drop(FixedNow::builder(time).durability(Durability::HIGH).new(db)),
        Some(fixed) if fixed.time(db) != time => {
            _ = fixed.set_time(db).with_durability(Durability::HIGH).to(time)
        }
        Some(_) => {}
    }
}

/// The fixed time, or else the newest event that can be believed.
pub fn now(db: &dyn Db) -> Option<Timestamp> {
    let totals = totals(db);
    FixedNow::get(db)
        .time(db)
        .or_else(|| totals.far_future().map(|stray| stray.credible))
        .or(totals.last())
}

/// The events from the far future. A fixed time vouches for the dates up to it.
pub fn stray_events(db: &dyn Db) -> Option<FarFuture<'_>> {
    let fixed = FixedNow::get(db).time(db);
    totals(db).far_future().filter(|stray| fixed.is_none_or(|now| now.utc_day() < stray.first_day))
}

/// A firewall: unlike "now", an append leaves it as it is.
#[salsa::tracked(returns(copy))]
pub fn first_stray_day(db: &dyn Db) -> Option<i64> {
    stray_events(db).map(|stray| stray.first_day)
}
