//! The order in which Python's `set` lists whole numbers. Lists of ports go through set filters and into files.

const SMALLEST: usize = 8;
const NEIGHBOURS: usize = 9;

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Free,
    Removed,
    Holds(i64),
}

/// An open hash table that grows and probes as CPython's does.
pub struct IntSet {
    slots: Vec<Slot>,
    /// Slots that are not free.
    filled: usize,
    length: usize,
}

impl FromIterator<i64> for IntSet {
    fn from_iter<I: IntoIterator<Item = i64>>(numbers: I) -> Self {
        let mut set = Self::with_slots(SMALLEST);
        numbers.into_iter().for_each(|number| set.insert(number));
        set
    }
}

impl IntSet {
    fn with_slots(count: usize) -> Self {
        Self {
            slots: vec![Slot::Free; count],
            filled: 0,
            length: 0,
        }
    }

    pub fn numbers(&self) -> impl Iterator<Item = i64> {
        self.slots.iter().filter_map(|slot| match slot {
            Slot::Holds(number) => Some(*number),
            _ => None,
        })
    }

    /// The slot that holds `number`, or else the free one where the search ends.
    fn find(&self, number: i64) -> usize {
        let mask = self.slots.len() - 1;
        let hash = match number % ((1 << 61) - 1) {
            -1 => -2,
            hash => hash,
        } as usize;
        let (mut index, mut rest) = (hash & mask, hash);
        loop {
            let last = if index + NEIGHBOURS <= mask {
                index + NEIGHBOURS
            } else {
                index
            };
            if let Some(found) = (index..=last)
                .find(|&at| [Slot::Free, Slot::Holds(number)].contains(&self.slots[at]))
            {
                return found;
            }
            rest >>= 5;
            index = (index * 5 + 1 + rest) & mask;
        }
    }

    fn contains(&self, number: i64) -> bool {
        self.slots[self.find(number)] != Slot::Free
    }

    fn place(&mut self, number: i64) {
        let index = self.find(number);
        if std::mem::replace(&mut self.slots[index], Slot::Holds(number)) == Slot::Free {
            self.filled += 1;
            self.length += 1;
        }
    }

    fn is_crowded_with(&self, more: usize) -> bool {
        (self.filled + more) * 5 >= (self.slots.len() - 1) * 3
    }

    fn insert(&mut self, number: i64) {
        self.place(number);
        if self.is_crowded_with(0) {
            self.grow_past(self.length * if self.length > 50_000 { 2 } else { 4 });
        }
    }

    fn remove(&mut self, number: i64) -> bool {
        let index = self.find(number);
        let was_there = self.slots[index] != Slot::Free;
        if was_there {
            self.slots[index] = Slot::Removed;
            self.length -= 1;
        }
        was_there
    }

    fn grow_past(&mut self, size: usize) {
        let count = (size + 1).next_power_of_two().max(SMALLEST);
        let old = std::mem::replace(self, Self::with_slots(count));
        old.numbers().for_each(|number| self.place(number));
    }

    fn merged(mut self, other: &Self) -> Self {
        if self.is_crowded_with(other.length) {
            self.grow_past((self.length + other.length) * 2);
        }
        if self.filled == 0 && self.slots.len() == other.slots.len() {
            return Self {
                slots: other.slots.clone(),
                ..*other
            };
        }
        other.numbers().for_each(|number| self.place(number));
        self
    }

    fn copy(&self) -> Self {
        Self::with_slots(SMALLEST).merged(self)
    }

    pub fn union(&self, other: &Self) -> Self {
        self.copy().merged(other)
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let (small, large) = if other.length > self.length {
            (self, other)
        } else {
            (other, self)
        };
        small.numbers().filter(|&it| large.contains(it)).collect()
    }

    pub fn difference(&self, other: &Self) -> Self {
        if self.length / 4 <= other.length {
            return self.numbers().filter(|&it| !other.contains(it)).collect();
        }
        let mut rest = self.copy();
        for number in other.numbers() {
            rest.remove(number);
        }
        rest
    }

    pub fn symmetric_difference(&self, other: &Self) -> Self {
        let mut either = other.copy();
        for number in self.numbers() {
            if !either.remove(number) {
                either.insert(number);
            }
        }
        either
    }
}
