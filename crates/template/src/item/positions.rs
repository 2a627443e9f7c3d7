//! Finds a name in a long list at once. Tasks search groups for their host all the time.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use kspray_data::{Text, Value};

const SHORTEST: usize = 64;
const MOST_LISTS: usize = 32;

/// An index costs as much as many searches.
const SEARCHES_BEFORE_INDEX: usize = 16;

struct Searched {
    list: Arc<Vec<Value>>,
    searches: usize,
    /// Of the plain text at the list's start: where each first is, and where it ends.
    index: Option<(HashMap<Text, usize>, usize)>,
}

thread_local! {
    /// The most recently used comes first.
    static SEARCHED: RefCell<VecDeque<Searched>> = const { RefCell::new(VecDeque::new()) };
}

fn plain_start(list: &[Value]) -> impl Iterator<Item = &Text> {
    list.iter()
        .map_while(|value| value.as_text().filter(|text| !text.is_template()))
}

/// How many entries at the start of `list` are plain text other than `wanted`.
pub fn skippable(list: &Arc<Vec<Value>>, wanted: &Text) -> usize {
    let scan = || plain_start(list).take_while(|text| *text != wanted).count();
    if list.len() < SHORTEST {
        return scan();
    }
    SEARCHED.with_borrow_mut(|all| {
        let known = all.iter().position(|it| Arc::ptr_eq(&it.list, list));
        let searched = known.and_then(|at| all.remove(at)).unwrap_or(Searched {
            list: list.clone(),
            searches: 0,
            index: None,
        });
        all.truncate(MOST_LISTS);
        all.push_front(searched);
        let searched = &mut all[0];
        searched.searches += 1;
        if searched.searches < SEARCHES_BEFORE_INDEX {
            return scan();
        }
        let (positions, end) = searched.index.get_or_insert_with(|| {
            let mut positions = HashMap::new();
            for (position, text) in plain_start(list).enumerate() {
                positions.entry(text.clone()).or_insert(position);
            }
            (positions, plain_start(list).count())
        });
        *positions.get(wanted).unwrap_or(end)
    })
}
