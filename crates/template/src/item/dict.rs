//! A mapping that is a view of a variable, of `vars` or of `hostvars`, until it is changed.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;

use super::Item;
use crate::Scope;
use kspray_data::{Map, Result, Value};

/// Clones are the same mapping, as in Python.
#[derive(Clone)]
pub struct Dict(Arc<Mutex<State>>);

struct State {
    view: Option<View>,
    /// Every entry or, in a view, the nested lists and mappings that were handed out.
    entries: IndexMap<Value, Item>,
}

#[derive(Clone)]
enum View {
    /// Without a scope, the values are already rendered.
    Map(Map, Option<Scope>),
    Variables(Scope),
    Hosts(Scope),
}

impl View {
    fn keys(&self) -> Vec<Value> {
        let names = match self {
            Self::Map(map, _) => return map.entries().keys().cloned().collect(),
            Self::Variables(scope) => scope.names(),
            Self::Hosts(scope) => scope.hosts().map(|hosts| hosts.names()).unwrap_or_default(),
        };
        names.into_iter().map(Value::from).collect()
    }

    fn get(&self, key: &Value) -> Option<Item> {
        match self {
            Self::Map(map, scope) => Some(Item::read(map.entries().get(key)?, scope.as_ref())),
            Self::Variables(scope) => scope.item(key.as_str()?),
            Self::Hosts(scope) => Some(Dict::of_variables(&scope.host(key.as_str()?)?).into()),
        }
    }
}

impl Dict {
    fn new(view: Option<View>, entries: IndexMap<Value, Item>) -> Self {
        Self(Arc::new(Mutex::new(State { view, entries })))
    }

    pub fn empty() -> Self {
        Self::new(None, IndexMap::new())
    }

    pub fn from_pairs<K: Into<Item>, V: Into<Item>>(
        pairs: impl IntoIterator<Item = (K, V)>,
    ) -> Result<Self> {
        let entries = pairs
            .into_iter()
            .map(|(key, item)| Ok((key.into().to_key()?, item.into())));
        Ok(Self::new(None, entries.collect::<Result<_>>()?))
    }

    pub(super) fn shared(map: &Map, scope: Option<&Scope>) -> Self {
        let view = View::Map(map.clone(), scope.cloned());
        Self::new(Some(view), IndexMap::new())
    }

    pub fn of_variables(scope: &Scope) -> Self {
        Self::new(Some(View::Variables(scope.clone())), IndexMap::new())
    }

    pub fn of_hosts(scope: &Scope) -> Self {
        Self::new(Some(View::Hosts(scope.clone())), IndexMap::new())
    }

    pub fn is(&self, other: &Dict) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    fn raw_keys(&self) -> Vec<Value> {
        let state = self.0.lock();
        match &state.view {
            Some(view) => view.keys(),
            None => state.entries.keys().cloned().collect(),
        }
    }

    pub fn keys(&self) -> Vec<Item> {
        self.raw_keys().iter().map(Item::from_key).collect()
    }

    pub fn length(&self) -> usize {
        let state = self.0.lock();
        match &state.view {
            None => state.entries.len(),
            Some(View::Map(map, _)) => map.len(),
            Some(view) => view.keys().len(),
        }
    }

    /// The keys, if they are cheap to list.
    pub(super) fn few_names(&self, most: usize) -> Option<Vec<String>> {
        let is_cheap =
            matches!(self.0.lock().view, None | Some(View::Map(..))) && self.length() <= most;
        is_cheap.then(|| self.raw_keys().iter().map(Value::to_string).collect())
    }

    fn entry(&self, key: &Value) -> Option<Item> {
        let state = &mut *self.0.lock();
        if let Some(item) = state.entries.get(key) {
            return Some(item.clone());
        }
        let item = state.view.as_ref()?.get(key)?;
        if matches!(item, Item::List(_) | Item::Dict(_)) {
            state.entries.insert(key.clone(), item.clone());
        }
        Some(item)
    }

    pub fn get(&self, key: &Item) -> Result<Option<Item>> {
        Ok(self.entry(&key.to_key()?))
    }

    pub fn field(&self, name: &str) -> Option<Item> {
        self.entry(&name.into())
    }

    pub fn pairs(&self) -> Vec<(Item, Item)> {
        self.raw_keys()
            .iter()
            .filter_map(|key| Some((Item::from_key(key), self.entry(key)?)))
            .collect()
    }

    pub fn values(&self) -> Vec<Item> {
        self.pairs().into_iter().map(|(_, item)| item).collect()
    }

    pub fn copy(&self) -> Dict {
        let keys = self.raw_keys().into_iter();
        let entries = keys.filter_map(|key| self.entry(&key).map(|item| (key, item)));
        Self::new(None, entries.collect())
    }

    /// `change` must not look into any item, since that could be this very mapping.
    pub fn change<T>(&self, change: impl FnOnce(&mut IndexMap<Value, Item>) -> T) -> T {
        if self.0.lock().view.is_some() {
            let entries = std::mem::take(&mut self.copy().0.lock().entries);
            *self.0.lock() = State {
                view: None,
                entries,
            };
        }
        change(&mut self.0.lock().entries)
    }

    pub fn insert(&self, key: &Item, item: Item) -> Result<()> {
        let key = key.to_key()?;
        self.change(|entries| entries.insert(key, item));
        Ok(())
    }

    /// The variable's own value, and the scope to render it in, if nothing can have changed it.
    pub(super) fn untouched(&self) -> Option<(Value, Option<Scope>)> {
        match &*self.0.lock() {
            State {
                view: Some(View::Map(map, scope)),
                entries,
            } if entries.is_empty() => Some((map.clone().into(), scope.clone())),
            _ => None,
        }
    }

    pub(super) fn is_lazy(&self) -> bool {
        !matches!(self.0.lock().view, None | Some(View::Map(_, None)))
    }

    /// Whether this is all of a host's variables, of which some may not render outside a task.
    pub(super) fn is_variables(&self) -> bool {
        matches!(self.0.lock().view, Some(View::Variables(_)))
    }

    /// The entry as it was written, in a view of variables.
    pub(super) fn raw(&self, key: &Item) -> Option<Value> {
        match &self.0.lock().view {
            Some(View::Variables(scope)) => scope.raw(key.as_str()?),
            _ => None,
        }
    }
}
