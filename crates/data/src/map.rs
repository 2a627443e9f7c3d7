//! An ordered map that is shared until it is changed.

use std::sync::Arc;

use indexmap::{Equivalent, IndexMap};

use super::{Place, Value};

/// Keys are nearly always text, but YAML also allows numbers and booleans.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Map(Arc<IndexMap<Value, Value>>);

#[derive(Hash)]
struct Name<'a>(&'a str);

impl Equivalent<Value> for Name<'_> {
    fn equivalent(&self, key: &Value) -> bool {
        key.as_str() == Some(self.0)
    }
}

impl Map {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(&Name(name))
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.entries_mut().get_mut(&Name(name))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(&Name(name))
    }

    /// A key that is already there keeps its position.
    pub fn insert(&mut self, key: impl Into<Value>, value: impl Into<Value>) -> Option<Value> {
        self.entries_mut().insert(key.into(), value.into())
    }

    pub fn remove(&mut self, name: &str) -> Option<Value> {
        let index = self.0.get_index_of(&Name(name))?;
        self.entries_mut()
            .shift_remove_index(index)
            .map(|(_, value)| value)
    }

    /// Lays `other` over this map. Its keys replace ours too, so that they give the winning place.
    pub fn merge(&mut self, other: &Map) {
        use indexmap::map::MutableKeys;
        if self.is_empty() {
            return self.clone_from(other);
        }
        for (key, value) in other {
            match self.entries_mut().get_full_mut2(key) {
                Some((_, old_key, old)) => (*old_key, *old) = (key.clone(), value.clone()),
                None => drop(self.insert(key, value)),
            }
        }
    }

    /// As `merge`, and also within the maps that both hold.
    pub fn merge_deeply(&mut self, other: &Map) {
        let mut other = other.clone();
        for (key, value) in other.entries_mut() {
            if let (Some(Value::Map(below)), Value::Map(above)) = (self.0.get(key), &*value) {
                let mut merged = below.clone();
                merged.merge_deeply(above);
                *value = merged.into();
            }
        }
        self.merge(&other);
    }

    pub fn iter(&self) -> indexmap::map::Iter<'_, Value, Value> {
        self.0.iter()
    }

    /// The keys that are text.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter_map(Value::as_str)
    }

    pub fn entries(&self) -> &IndexMap<Value, Value> {
        &self.0
    }

    pub fn entries_mut(&mut self) -> &mut IndexMap<Value, Value> {
        Arc::make_mut(&mut self.0)
    }

    /// Where the first key was written.
    pub fn place(&self) -> Option<Place> {
        self.0.keys().find_map(Value::place)
    }

    /// Where the key `name` was written.
    pub fn place_of(&self, name: &str) -> Option<Place> {
        self.0.get_key_value(&Name(name))?.0.place()
    }
}

impl<'a> IntoIterator for &'a Map {
    type Item = (&'a Value, &'a Value);
    type IntoIter = indexmap::map::Iter<'a, Value, Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<K: Into<Value>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        Self(Arc::new(
            entries
                .into_iter()
                .map(|(k, v)| (k.into(), v.into()))
                .collect(),
        ))
    }
}

/// `map! { "rc" => 0, "stdout" => text }`
#[macro_export]
macro_rules! map {
    ($($key:expr => $value:expr),+ $(,)?) => {
        $crate::Map::from_iter([$(($crate::Value::from($key), $crate::Value::from($value))),+])
    };
}
