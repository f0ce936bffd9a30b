//! The present, as the ledger counts it.

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use anyhow::Result;
use rusqlite::Connection;

use super::Place;
use crate::sources::system;

/// So that each write has a later tick than the last, even while the clocks stand still.
const LEAST_STEP: f64 = 0.001;
/// The end of the year 9999, past which a date has no form.
const LAST_SECOND: u64 = 253_402_300_799;

pub struct Moment {
    pub wall: SystemTime,
    pub date: String,
    /// The wall clock's seconds. While that is behind the ledger's last tick, the uptime moves it on.
    pub tick: f64,
    pub boot: i64,
    pub boot_id: String,
    pub is_a_new_boot: bool,
    pub uptime: Option<f64>,
}

impl Moment {
    pub fn now(database: &Connection, place: &Place) -> Result<Self> {
        let sql = "SELECT tick, uptime, number, boot_id FROM node LEFT JOIN boot ORDER BY number DESC LIMIT 1";
        let last = database.query_row(sql, [], |row| row.try_into())?;
        let (root, wall) = (Path::new(&place.root), SystemTime::now());
        Ok(Self::after(last, wall, system::boot_id(root), system::uptime(root)))
    }

    fn after(
        (tick, uptime_then, boot, id_then): (f64, Option<f64>, Option<i64>, Option<String>),
        wall: SystemTime,
        boot_id: Option<String>,
        uptime: Option<f64>,
    ) -> Self {
        // An id that cannot be read is no reboot.
        let boot_id = boot_id.or(id_then.clone()).unwrap_or_default();
        let is_a_new_boot = id_then.as_ref() != Some(&boot_id);
        let since =
            if is_a_new_boot { uptime } else { uptime.zip(uptime_then).map(|it| it.0 - it.1) };
        let seconds = wall.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let since = since.filter(|_| seconds < tick).unwrap_or_default();
        Self {
            wall,
            date: date(wall),
            tick: seconds.max(tick + since.max(LEAST_STEP)),
            boot: boot.unwrap_or_default() + i64::from(is_a_new_boot),
            boot_id,
            is_a_new_boot,
            uptime,
        }
    }

    /// The date of the boot.
    pub fn started(&self) -> Option<String> {
        Some(date(self.wall.checked_sub(Duration::try_from_secs_f64(self.uptime?).ok()?)?))
    }
}

pub fn date(time: SystemTime) -> String {
    let last = SystemTime::UNIX_EPOCH + Duration::from_secs(LAST_SECOND);
    humantime::format_rfc3339_seconds(time.clamp(SystemTime::UNIX_EPOCH, last)).to_string()
}

#[test]
fn the_uptime_counts_while_the_wall_clock_is_behind() {
    let tick = |wall, boot_id: Option<&str>, uptime| {
        let last = (5000.0, Some(100.0), Some(7), Some("first".into()));
        let wall = SystemTime::UNIX_EPOCH + Duration::from_secs(wall);
        let now = Moment::after(last, wall, boot_id.map(Into::into), Some(uptime));
        (now.tick, now.boot)
    };
    assert_eq!(tick(5060, Some("first"), 160.0), (5060.0, 7));
    assert_eq!(tick(10, Some("first"), 160.0), (5060.0, 7));
    assert_eq!(tick(10, None, 160.0), (5060.0, 7));
    assert_eq!(tick(10, Some("second"), 30.0), (5030.0, 8));
}
