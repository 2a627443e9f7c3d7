//! Several reads as one value, whose answers have their own types.

use super::{Answers, Read};
use kspray_data::Result;

/// Each kind of `Read` is one. So is a tuple, `Vec` or `Option` of them, which is still one round trip.
pub trait Probe: Send + Sync {
    type Seen: Send;

    fn ask(&self, reads: &mut Vec<Read>);

    /// Takes one answer for each read that `ask` added.
    fn answer(&self, answers: &mut Answers) -> Result<Self::Seen>;
}

impl<P: Probe> Probe for Option<P> {
    type Seen = Option<P::Seen>;

    fn ask(&self, reads: &mut Vec<Read>) {
        self.iter().for_each(|probe| probe.ask(reads));
    }

    fn answer(&self, answers: &mut Answers) -> Result<Self::Seen> {
        self.as_ref().map(|probe| probe.answer(answers)).transpose()
    }
}

impl<P: Probe> Probe for Vec<P> {
    type Seen = Vec<P::Seen>;

    fn ask(&self, reads: &mut Vec<Read>) {
        self.iter().for_each(|probe| probe.ask(reads));
    }

    fn answer(&self, answers: &mut Answers) -> Result<Self::Seen> {
        self.iter().map(|probe| probe.answer(answers)).collect()
    }
}

macro_rules! tuples {
    ($(($($probe:ident $index:tt),+))*) => {$(
        impl<$($probe: Probe),+> Probe for ($($probe,)+) {
            type Seen = ($($probe::Seen,)+);

            fn ask(&self, reads: &mut Vec<Read>) {
                $(self.$index.ask(reads);)+
            }

            fn answer(&self, answers: &mut Answers) -> Result<Self::Seen> {
                Ok(($(self.$index.answer(answers)?,)+))
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
