//! How long the hosts' certificates last.

use jiff::{SpanRelativeTo, Unit};
use serde::{Deserialize, Serialize};

use super::Problems;
use crate::spec;

const DAY: i64 = 24 * 60 * 60;
/// The least that Kubernetes's own signer gives.
const SHORTEST: i64 = 600;
const LONGEST: i64 = 3650 * DAY;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Certificates {
    pub lifetime_seconds: i64,
}

impl Default for Certificates {
    fn default() -> Self {
        Self {
            lifetime_seconds: 365 * DAY,
        }
    }
}

pub(super) fn resolve(spec: &spec::Certificates, problems: &mut Problems) -> Certificates {
    let Some(given) = &spec.lifetime else {
        return Certificates::default();
    };
    let seconds = given
        .parse::<jiff::Span>()
        .and_then(|span| span.total((Unit::Second, SpanRelativeTo::days_are_24_hours())))
        .map(|seconds| seconds as i64);
    match seconds {
        Ok(lifetime_seconds @ SHORTEST..=LONGEST) => Certificates { lifetime_seconds },
        _ => {
            problems.add(
                "certificates.lifetime",
                format!("`{given}` is not a time from 10m to 3650d"),
                "write a number with d, h or m, such as `90d`",
            );
            Certificates::default()
        }
    }
}
