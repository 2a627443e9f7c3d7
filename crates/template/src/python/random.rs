//! Python's `random`: the Mersenne Twister, seeded and drawn from in the same way, so that seeded values match.

use aws_lc_rs::digest::{SHA512, digest};

use crate::item::Item;
use crate::trace;
use kspray_data::Result;
use kspray_data::error::Attempt;

const WORDS: usize = 624;

pub enum Random {
    Seeded {
        state: Box<[u32; WORDS]>,
        used: usize,
    },
    System,
}

impl Random {
    pub fn new(seed: Option<&Item>) -> Result<Self> {
        let bytes = match seed {
            None => {
                trace::chance();
                return Ok(Self::System);
            }
            Some(Item::Text(text)) => {
                [text.as_bytes(), digest(&SHA512, text.as_bytes()).as_ref()].concat()
            }
            Some(Item::Float(number)) if number.is_finite() => hash(*number).to_be_bytes().into(),
            Some(other) => other
                .as_int()
                .ok_or_else(|| other.expected("text or a number as the seed"))?
                .unsigned_abs()
                .to_be_bytes()
                .into(),
        };
        let mut key: Vec<u32> = bytes
            .rchunks(4)
            .map(|word| word.iter().fold(0, |sum, &byte| sum << 8 | u32::from(byte)))
            .collect();
        while key.len() > 1 && key.last() == Some(&0) {
            key.pop();
        }
        Ok(Self::Seeded {
            state: seeded(&key),
            used: WORDS,
        })
    }

    fn word(&mut self) -> Result<u32> {
        let Self::Seeded { state, used } = self else {
            let mut bytes = [0; 4];
            aws_lc_rs::rand::fill(&mut bytes).attempt(|| "cannot get random bytes")?;
            return Ok(u32::from_le_bytes(bytes));
        };
        if *used == WORDS {
            for index in 0..WORDS {
                let joined = state[index] & 0x8000_0000 | state[(index + 1) % WORDS] & 0x7fff_ffff;
                state[index] =
                    state[(index + 397) % WORDS] ^ (joined >> 1) ^ ((joined & 1) * 0x9908_b0df);
            }
            *used = 0;
        }
        let mut word = state[*used];
        *used += 1;
        word ^= word >> 11;
        word ^= (word << 7) & 0x9d2c_5680;
        word ^= (word << 15) & 0xefc6_0000;
        Ok(word ^ (word >> 18))
    }

    /// A number from 0 up to, but not including, `limit`, which must not be 0.
    pub fn below(&mut self, limit: u128) -> Result<u128> {
        let bits = u128::BITS - limit.leading_zeros();
        loop {
            let mut number = 0;
            for shift in (0..bits).step_by(32) {
                number |= u128::from(self.word()? >> 32u32.saturating_sub(bits - shift)) << shift;
            }
            if number < limit {
                return Ok(number);
            }
        }
    }

    pub fn choice<'a, T>(&mut self, items: &'a [T]) -> Result<&'a T> {
        items
            .first()
            .attempt(|| "cannot choose from an empty list")?;
        Ok(&items[self.below(items.len() as u128)? as usize])
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) -> Result<()> {
        for index in (1..items.len()).rev() {
            items.swap(index, self.below(index as u128 + 1)? as usize);
        }
        Ok(())
    }
}

/// Python's hash of a finite number: its value modulo the prime 2^61 - 1, where 2^61 counts as 1.
fn hash(number: f64) -> i64 {
    let (field, fraction) = (number.to_bits() >> 52 & 0x7ff, number.to_bits() % (1 << 52));
    let mantissa = u128::from(fraction | field.min(1) << 52);
    let exponent = field.max(1) as i64 - 1075;
    match ((mantissa << exponent.rem_euclid(61)) % ((1 << 61) - 1)) as i64 {
        // -1 stands for an error there.
        1 if number < 0.0 => -2,
        size if number < 0.0 => -size,
        size => size,
    }
}

fn seeded(key: &[u32]) -> Box<[u32; WORDS]> {
    let mut state = Box::new([19_650_218_u32; WORDS]);
    let spread = |word: u32, factor: u32| (word ^ (word >> 30)).wrapping_mul(factor);
    for index in 1..WORDS {
        state[index] = spread(state[index - 1], 1_812_433_253).wrapping_add(index as u32);
    }
    let keyed_steps = WORDS.max(key.len());
    for (step, index) in (1..WORDS).cycle().take(keyed_steps + WORDS - 1).enumerate() {
        state[index] = if step < keyed_steps {
            let at = step % key.len();
            (state[index] ^ spread(state[index - 1], 1_664_525))
                .wrapping_add(key[at])
                .wrapping_add(at as u32)
        } else {
            (state[index] ^ spread(state[index - 1], 1_566_083_941)).wrapping_sub(index as u32)
        };
        if index == WORDS - 1 {
            state[0] = state[index];
        }
    }
    state[0] = 0x8000_0000;
    state
}
