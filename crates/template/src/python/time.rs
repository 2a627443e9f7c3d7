//! Python's `datetime` and `timedelta`.

use std::fmt;

use itertools::Itertools;
use jiff::civil::{self, DateTime};
use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use crate::call::Call;
use crate::item::Item;
use kspray_data::Result;
use kspray_data::error::Attempt;

const DAY: i64 = 86_400_000_000;

const FIELDS: [&str; 7] = [
    "year",
    "month",
    "day",
    "hour",
    "minute",
    "second",
    "microsecond",
];

pub const METHODS: &[&str] = &[
    "strftime",
    "isoformat",
    "timestamp",
    "weekday",
    "isoweekday",
    "date",
    "time",
    "replace",
];

#[derive(Clone, Copy)]
pub struct Time {
    clock: DateTime,
    offset: Option<Offset>,
    /// Python's `date`, which has no time of day.
    pub is_date: bool,
}

#[derive(Clone, Copy)]
pub struct Duration {
    pub microseconds: i64,
}

fn instant(seconds: f64) -> Result<Timestamp> {
    Timestamp::from_microsecond((seconds * 1e6).round() as i64)
        .attempt(|| "the time is out of range")
}

/// C's `strftime`, which leaves what it does not know as it is.
fn strftime(time: BrokenDownTime, format: &str) -> String {
    let format: Vec<_> = format
        .split("%%")
        .map(|part| part.replace("%f", "%6f"))
        .collect();
    time.to_string_with_config(
        &Config::new().custom(PosixCustom::new()).lenient(true),
        format.join("%%"),
    )
    .unwrap_or_default()
}

impl Time {
    fn at(instant: Timestamp, utc: bool) -> ZonedDateTime {
        ZonedDateTime::new(
            instant,
            if utc {
                TimeZone::UTC
            } else {
                TimeZone::system()
            },
        )
    }

    pub fn now(utc: bool) -> Self {
        Self {
            clock: Self::at(Timestamp::now(), utc).datetime(),
            offset: None,
            is_date: false,
        }
    }

    pub fn local(seconds: f64) -> Result<Self> {
        Ok(Self {
            clock: Self::at(instant(seconds)?, false).datetime(),
            offset: None,
            is_date: false,
        })
    }

    /// `time.strftime`, for now or for a count of seconds since 1970.
    pub fn format_instant(format: &str, seconds: Option<f64>, utc: bool) -> Result<String> {
        Ok(strftime(
            (&Self::at(seconds.map_or(Ok(Timestamp::now()), instant)?, utc)).into(),
            &if utc {
                format.replace("%Z", "GMT")
            } else {
                format.into()
            },
        ))
    }

    /// `datetime.strptime`
    pub fn parse(text: &str, format: &str) -> Result<Self> {
        let failed = || format!("`{text}` does not match the format `{format}`");
        let parse = |text: &str, format: &str| BrokenDownTime::parse(format, text);
        // Python's `%z` also takes `Z` and `+01:00`, and its `%Z` takes a name of UTC.
        let named = ["UTC", "GMT"]
            .into_iter()
            .find(|name| text.contains(name))
            .unwrap_or("UTC");
        let spellings =
            ["%z", "%:z", "Z"].map(|offset| format.replace("%z", offset).replace("%Z", named));
        let (index, parts) = spellings
            .iter()
            .enumerate()
            .find_map(|(index, format)| Some((index, parse(text, format).ok()?)))
            .attempt(failed)?;
        let date = parts.to_date().or_else(|_| {
            civil::Date::new(
                parts.year().unwrap_or(1900),
                parts.month().unwrap_or(1),
                parts.day().unwrap_or(1),
            )
        });
        let clock = date
            .attempt(failed)?
            .to_datetime(parts.to_time().unwrap_or_default());
        Ok(Self {
            clock,
            offset: parts.offset().or((index == 2).then_some(Offset::UTC)),
            is_date: false,
        })
    }

    /// Reads what `iso` writes with a `T`.
    pub fn from_iso(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        Some(Self {
            clock: pieces.date().to_datetime(pieces.time().unwrap_or_default()),
            offset: pieces.to_numeric_offset(),
            is_date: pieces.time().is_none(),
        })
    }

    pub fn repr(&self) -> String {
        let count = match (self.clock.second(), self.clock.subsec_nanosecond()) {
            _ if self.is_date => 3,
            (0, 0) => 5,
            (_, 0) => 6,
            _ => 7,
        };
        let fields = FIELDS[..count].iter();
        let numbers = fields
            .filter_map(|name| self.field(name)?.as_int())
            .join(", ");
        let zone = match self.offset.map(Offset::seconds) {
            None => String::new(),
            Some(0) => ", tzinfo=datetime.timezone.utc".into(),
            Some(seconds) => format!(
                ", tzinfo=datetime.timezone(datetime.timedelta({}seconds={}))",
                if seconds < 0 { "days=-1, " } else { "" },
                seconds.rem_euclid(86_400)
            ),
        };
        format!(
            "datetime.{}({numbers}{zone})",
            Item::Time(*self).type_name()
        )
    }

    pub fn microseconds(&self) -> i64 {
        let since = self
            .clock
            .duration_since(civil::date(1970, 1, 1).into())
            .as_micros() as i64;
        since - i64::from(self.offset.map_or(0, Offset::seconds)) * 1_000_000
    }

    pub fn plus(&self, microseconds: i64) -> Result<Self> {
        Ok(Self {
            clock: self
                .clock
                .checked_add(SignedDuration::from_micros(microseconds))
                .attempt(|| "the time is out of range")?,
            ..*self
        })
    }

    fn zoned(&self) -> Result<ZonedDateTime> {
        self.offset
            .map_or_else(TimeZone::system, TimeZone::fixed)
            .to_zoned_datetime(self.clock)
            .attempt(|| "the time is out of range")
    }

    pub fn format(&self, format: &str) -> String {
        let format = if self.offset.is_some() {
            format.into()
        } else {
            format.replace("%z", "").replace("%Z", "")
        };
        strftime(
            self.zoned()
                .map_or(self.clock.into(), |zoned| (&zoned).into()),
            &format,
        )
    }

    fn time_of_day(&self) -> String {
        self.format(if self.clock.subsec_nanosecond() < 1000 {
            "%T"
        } else {
            "%T.%f"
        })
    }

    pub fn iso(&self, separator: char) -> String {
        if self.is_date {
            return self.clock.date().to_string();
        }
        let offset = self.offset.map(|_| self.format("%:z")).unwrap_or_default();
        format!(
            "{}{separator}{}{offset}",
            self.clock.date(),
            self.time_of_day()
        )
    }

    pub fn field(&self, name: &str) -> Option<Item> {
        Some(Item::Int(match name {
            "year" => self.clock.year().into(),
            "month" => self.clock.month().into(),
            "day" => self.clock.day().into(),
            "hour" => self.clock.hour().into(),
            "minute" => self.clock.minute().into(),
            "second" => self.clock.second().into(),
            "microsecond" => (self.clock.subsec_nanosecond() / 1000).into(),
            _ => return None,
        }))
    }

    pub fn call(&self, name: &str, call: &Call) -> Result<Item> {
        match name {
            "strftime" => Ok(self.format(call.only("format")?.str()?).into()),
            "isoformat" => {
                let [separator, precision] = call.bind(["sep", "timespec"])?;
                let clock = if precision.str_or("auto")? == "seconds" {
                    self.clock
                        .with()
                        .subsec_nanosecond(0)
                        .build()
                        .unwrap_or(self.clock)
                } else {
                    self.clock
                };
                Ok(Self { clock, ..*self }
                    .iso(separator.str_or("T")?.chars().next().unwrap_or('T'))
                    .into())
            }
            "timestamp" => call.just(self.zoned()?.timestamp().as_microsecond() as f64 / 1e6),
            "weekday" => call.just(i32::from(self.clock.weekday().to_monday_zero_offset())),
            "isoweekday" => call.just(i32::from(self.clock.weekday().to_monday_one_offset())),
            "date" => call.just(Self {
                clock: self.clock.date().into(),
                offset: None,
                is_date: true,
            }),
            "time" => call.just(self.time_of_day()),
            _ => self.replace(call),
        }
    }

    fn replace(&self, call: &Call) -> Result<Item> {
        let mut numbers = [0; 7];
        for ((number, name), given) in numbers.iter_mut().zip(FIELDS).zip(call.bind(FIELDS)?) {
            *number = given.or(self.field(name)).int()?.clamp(-1, 1_000_000) as i32;
        }
        let [year, month, day, hour, minute, second] =
            std::array::from_fn(|index| numbers[index].min(10_000) as i16);
        let small = |number: i16| number.min(99) as i8;
        let clock = DateTime::new(
            year,
            small(month),
            small(day),
            small(hour),
            small(minute),
            small(second),
            numbers[6] * 1000,
        );
        Ok(Self {
            clock: clock.attempt(|| "there is no such time")?,
            ..*self
        }
        .into())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.iso(' '))
    }
}

impl Duration {
    pub fn item(microseconds: i64) -> Item {
        Item::Duration(Self { microseconds })
    }

    fn parts(&self) -> [i64; 3] {
        let rest = self.microseconds.rem_euclid(DAY);
        [
            self.microseconds.div_euclid(DAY),
            rest / 1_000_000,
            rest % 1_000_000,
        ]
    }

    pub fn field(&self, name: &str) -> Option<Item> {
        ["days", "seconds", "microseconds"]
            .into_iter()
            .zip(self.parts())
            .find(|(known, _)| *known == name)
            .map(|(_, part)| part.into())
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [days, seconds, microseconds] = self.parts();
        if days != 0 {
            write!(f, "{days} day{}, ", if days.abs() == 1 { "" } else { "s" })?;
        }
        write!(
            f,
            "{}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        )?;
        if microseconds != 0 {
            write!(f, ".{microseconds:06}")?;
        }
        Ok(())
    }
}
