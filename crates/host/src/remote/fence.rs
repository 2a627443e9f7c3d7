//! Finds fences in a stream of any bytes. A fence is byte 0x1e, a random id, a note and a newline.

use memchr::{memchr, memmem, memrchr};

const OPENER: u8 = 0x1e;

/// Anything longer is not one of ours, and so is data.
const LONGEST_NOTE: usize = 512;

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Data(&'a [u8]),
    Fence(&'a [u8]),
}

pub fn new_id() -> String {
    std::iter::repeat_with(fastrand::alphanumeric)
        .take(12)
        .collect()
}

pub struct Scanner {
    mark: Vec<u8>,
    /// The end of the last chunk, if it could be the start of a fence.
    held: Vec<u8>,
}

impl Scanner {
    pub fn new(id: &str) -> Self {
        Self {
            mark: [&[OPENER], id.as_bytes()].concat(),
            held: Vec::new(),
        }
    }

    pub fn feed(&mut self, chunk: &[u8], mut emit: impl FnMut(Piece<'_>)) {
        let mut joined = std::mem::take(&mut self.held);
        let mut rest = if joined.is_empty() {
            chunk
        } else {
            joined.extend_from_slice(chunk);
            &joined
        };
        while let Some(start) = memmem::find(rest, &self.mark) {
            emit(Piece::Data(&rest[..start]));
            let (mark, after) = rest[start..].split_at(self.mark.len());
            match memchr(b'\n', &after[..after.len().min(LONGEST_NOTE)]) {
                Some(end) => {
                    emit(Piece::Fence(&after[..end]));
                    rest = &after[end + 1..];
                }
                None if after.len() < LONGEST_NOTE => return self.held = rest[start..].to_vec(),
                None => {
                    emit(Piece::Data(mark));
                    rest = after;
                }
            }
        }
        let tail = rest.len().saturating_sub(self.mark.len());
        let opener = memrchr(OPENER, &rest[tail..]).map(|at| tail + at);
        let sure = opener
            .filter(|&at| self.mark.starts_with(&rest[at..]))
            .unwrap_or(rest.len());
        emit(Piece::Data(&rest[..sure]));
        self.held = rest[sure..].to_vec();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn scan(stream: &[u8], chunk: usize) -> (Vec<u8>, Vec<Vec<u8>>, usize) {
        let mut scanner = Scanner::new("abc");
        let (mut data, mut notes, mut most_held) = (Vec::new(), Vec::new(), 0);
        for chunk in stream.chunks(chunk) {
            scanner.feed(chunk, |piece| match piece {
                Piece::Data(bytes) => data.extend_from_slice(bytes),
                Piece::Fence(note) => notes.push(note.to_vec()),
            });
            most_held = most_held.max(scanner.held.len());
        }
        (data, notes, most_held)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn near_misses_stay_data_however_the_stream_is_cut(data in "(\x1e|\x1ea|\x1eab|\n|\0|x){0,40}", chunk in 1..20usize) {
            let (found, notes, _) = scan(format!("{data}\x1eabc7\n{data}\x1eabc\n").as_bytes(), chunk);
            prop_assert_eq!(found, data.repeat(2).into_bytes());
            prop_assert_eq!(notes, [b"7".to_vec(), Vec::new()]);
        }
    }

    #[test]
    fn a_fence_that_never_ends_is_not_held() {
        let stream = format!("\x1eabc{}", "9".repeat(100_000));
        let (data, notes, most_held) = scan(stream.as_bytes(), 100);
        assert_eq!((data.len(), notes.len()), (stream.len(), 0));
        assert!(most_held < 2 * LONGEST_NOTE);
    }
}
