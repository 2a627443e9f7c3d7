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
    let mut parts = format.split("%%").map(|part| part.replace("%f", "%6f"));
    let config = Config::new().custom(PosixCustom::new()).lenient(true);
    time.to_string_with_config(&config, parts.join("%%"))
        .unwrap_or_default()
}

impl Time {
    fn at(instant: Timestamp, utc: bool) -> ZonedDateTime {
        let zone = if utc {
            TimeZone::UTC
        } else {
            TimeZone::system()
        };
        ZonedDateTime::new(instant, zone)
    }

    /// What a clock shows at `instant`, without its zone.
    fn naive(instant: Timestamp, utc: bool) -> Self {
        Self {
            clock: Self::at(instant, utc).datetime(),
            offset: None,
            is_date: false,
        }
    }

    pub fn now(utc: bool) -> Self {
        Self::naive(Timestamp::now(), utc)
    }

    pub fn local(seconds: f64) -> Result<Self> {
        Ok(Self::naive(instant(seconds)?, false))
    }

    /// `time.strftime`, for now or for a count of seconds since 1970.
    pub fn format_instant(format: &str, seconds: Option<f64>, utc: bool) -> Result<String> {
        let time = Self::at(seconds.map_or(Ok(Timestamp::now()), instant)?, utc);
        let format = if utc {
            &format.replace("%Z", "GMT")
        } else {
            format
        };
        Ok(strftime((&time).into(), format))
    }

    /// `datetime.strptime`
    pub fn parse(text: &str, format: &str) -> Result<Self> {
        let failed = || format!("`{text}` does not match the format `{format}`");
        // Python's `%z` also takes `Z` and `+01:00`, and its `%Z` takes a name of UTC.
        let is_gmt = text.contains("GMT") && !text.contains("UTC");
        let named = if is_gmt { "GMT" } else { "UTC" };
        let spellings =
            ["%z", "%:z", "Z"].map(|offset| format.replace("%z", offset).replace("%Z", named));
        let (index, parts) = spellings
            .iter()
            .enumerate()
            .find_map(|(index, format)| Some((index, BrokenDownTime::parse(format, text).ok()?)))
            .attempt(failed)?;
        let date = parts.to_date().or_else(|_| {
            let (month, day) = (parts.month().unwrap_or(1), parts.day().unwrap_or(1));
            civil::Date::new(parts.year().unwrap_or(1900), month, day)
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
        let kind = Item::Time(*self).type_name();
        format!("datetime.{kind}({numbers}{zone})")
    }

    pub fn microseconds(&self) -> i64 {
        let epoch = civil::date(1970, 1, 1).into();
        let since = self.clock.duration_since(epoch).as_micros() as i64;
        since - i64::from(self.offset.map_or(0, Offset::seconds)) * 1_000_000
    }

    pub fn plus(&self, microseconds: i64) -> Result<Self> {
        let span = SignedDuration::from_micros(microseconds);
        let sum = self.clock.checked_add(span);
        let clock = sum.attempt(|| "the time is out of range")?;
        Ok(Self { clock, ..*self })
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
        let time = self.zoned().map_or(self.clock.into(), |it| (&it).into());
        strftime(time, &format)
    }

    fn time_of_day(&self) -> String {
        let is_whole = self.clock.subsec_nanosecond() < 1000;
        self.format(if is_whole { "%T" } else { "%T.%f" })
    }

    pub fn iso(&self, separator: char) -> String {
        if self.is_date {
            return self.clock.date().to_string();
        }
        let offset = self.offset.map(|_| self.format("%:z")).unwrap_or_default();
        let (date, time) = (self.clock.date(), self.time_of_day());
        format!("{date}{separator}{time}{offset}")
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
                let mut time = *self;
                if precision.str_or("auto")? == "seconds" {
                    let whole = self.clock.with().subsec_nanosecond(0);
                    time.clock = whole.build().unwrap_or(self.clock);
                }
                let separator = separator.str_or("T")?.chars().next().unwrap_or('T');
                Ok(time.iso(separator).into())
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
        let [year, rest @ ..]: [i16; 6] =
            std::array::from_fn(|index| numbers[index].min(10_000) as i16);
        let [month, day, hour, minute, second] = rest.map(|number| number.min(99) as i8);
        let clock = DateTime::new(year, month, day, hour, minute, second, numbers[6] * 1000)
            .attempt(|| "there is no such time")?;
        Ok(Self { clock, ..*self }.into())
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
        let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
        write!(f, "{hours}:{minutes:02}:{:02}", seconds % 60)?;
        if microseconds != 0 {
            write!(f, ".{microseconds:06}")?;
        }
        Ok(())
    }
}
