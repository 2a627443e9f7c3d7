//! A list that shares a variable's entries, rendering each when it is read, until it is changed.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Item;
use crate::Scope;
use kspray_data::{Result, Value};

/// Clones are the same list, as in Python.
#[derive(Clone)]
pub struct List(Arc<Mutex<State>>);

enum State {
    Shared {
        values: Arc<Vec<Value>>,
        /// `None` if the values are already rendered.
        scope: Option<Scope>,
        /// The nested lists and mappings that were handed out, and so may have been changed.
        lent: HashMap<usize, Item>,
    },
    Own(Vec<Item>),
}

impl List {
    pub fn new(items: Vec<Item>) -> Self {
        Self(Arc::new(Mutex::new(State::Own(items))))
    }

    pub(super) fn shared(values: &Arc<Vec<Value>>, scope: Option<&Scope>) -> Self {
        Self(Arc::new(Mutex::new(State::Shared {
            values: values.clone(),
            scope: scope.cloned(),
            lent: HashMap::new(),
        })))
    }

    pub fn is(&self, other: &List) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn length(&self) -> usize {
        match &*self.0.lock() {
            State::Shared { values, .. } => values.len(),
            State::Own(items) => items.len(),
        }
    }

    pub fn get(&self, index: usize) -> Option<Item> {
        match &mut *self.0.lock() {
            State::Own(items) => items.get(index).cloned(),
            State::Shared { lent, .. } if let Some(item) = lent.get(&index) => Some(item.clone()),
            State::Shared {
                values,
                scope,
                lent,
            } => {
                let item = Item::read(values.get(index)?, scope.as_ref());
                if matches!(item, Item::List(_) | Item::Dict(_)) {
                    lent.insert(index, item.clone());
                }
                Some(item)
            }
        }
    }

    pub fn items(&self) -> Vec<Item> {
        (0..self.length())
            .filter_map(|index| self.get(index))
            .collect()
    }

    /// Where `wanted` first is. Groups are searched for a host on every task, so plain text takes a short cut.
    pub fn position(&self, wanted: &Item) -> Result<Option<usize>> {
        let mut start = 0;
        if let (State::Shared { values, .. }, Item::Text(wanted)) = (&*self.0.lock(), wanted) {
            start = super::positions::skippable(values, wanted);
        }
        for index in start..self.length() {
            if let Some(item) = self.get(index)
                && item.equals(wanted)?
            {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// `change` must not look into any item, since that could be this very list.
    pub fn change<T>(&self, change: impl FnOnce(&mut Vec<Item>) -> T) -> T {
        let taken = match &mut *self.0.lock() {
            State::Own(items) => Some(std::mem::take(items)),
            State::Shared { .. } => None,
        };
        let mut items = taken.unwrap_or_else(|| self.items());
        let result = change(&mut items);
        *self.0.lock() = State::Own(items);
        result
    }

    /// The variable's own value, and the scope to render it in, if nothing can have changed it.
    pub(super) fn untouched(&self) -> Option<(Value, Option<Scope>)> {
        match &*self.0.lock() {
            State::Shared {
                values,
                scope,
                lent,
            } if lent.is_empty() => Some((Value::List(values.clone()), scope.clone())),
            _ => None,
        }
    }

    pub(super) fn is_lazy(&self) -> bool {
        matches!(&*self.0.lock(), State::Shared { scope: Some(_), .. })
    }
}
