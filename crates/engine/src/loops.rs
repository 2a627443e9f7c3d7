//! A task's loop: its items, their variables, and the walk through them.

use std::time::Duration;

use super::Event;
use super::items::{Frame, HostTask, all_hold};
use super::look_ahead::Waves;
use super::result::Ran;
use kspray_data::{Error, Map, Result, Value, map};
use kspray_project::playbook::Loop;
use kspray_project::vars::View;
use kspray_template::Scope;

impl HostTask {
    fn control(&self, each: &Loop, name: &str) -> Result<Option<Value>> {
        let written = each.control.get(name);
        written.map(|it| self.whole.scope.resolve(it)).transpose()
    }

    pub fn loop_names(&self, each: &Loop) -> Result<LoopNames> {
        let control = |name| self.control(each, name);
        let (item, index) = (control("loop_var")?, control("index_var")?);
        (item.iter().chain(&index)).try_for_each(kspray_project::vars::check_name)?;
        let switch = |name| control(name).map(|value| value?.to_bool());
        Ok(LoopNames {
            item: item.unwrap_or_else(|| "item".into()),
            index,
            extended: switch("extended")?.unwrap_or(false),
            all_items: switch("extended_allitems")?.unwrap_or(true),
        })
    }

    pub(super) async fn run_loop(&self, each: &Loop) -> Result<Vec<Ran>> {
        let items = items(each, &self.task.call.name, &self.whole.scope)?;
        let names = self.loop_names(each)?;
        let pause = self
            .control(each, "pause")?
            .and_then(|value| Duration::try_from_secs_f64(value.to_float()?).ok());
        let mut waves = Waves::new(self, items.one_or_many().len());
        let (mut runs, mut pending) = (Vec::new(), Map::new());
        let numbered = items.one_or_many().iter().enumerate();
        for (index, value) in numbered.filter(|(_, value)| **value != Value::Omit) {
            if let Some(pause) = pause.filter(|_| index > 0) {
                self.wait(pause).await;
            }
            let frame = self.frame(names.variables(&items, index), index, &pending);
            let later = |distance: usize| {
                let index = index + distance;
                let item = items.one_or_many().get(index);
                item.filter(|item| **item != Value::Omit)
                    .map(|_| self.frame(names.variables(&items, index), index, &pending))
            };
            let mut ran = waves.next(&frame, &later).await;
            let label = each.control.get("label").map(|label| {
                let label = frame.scope.resolve(label);
                label.unwrap_or_else(|error| error.to_string().into())
            });
            ran.label = Some(label.unwrap_or_else(|| value.clone()));
            self.classify(&mut ran, &frame.scope);
            let item = frame.item.clone();
            drop(frame);
            let is_uniform = self.has_uniform_results();
            let kept = item
                .iter()
                .filter(|(_, value)| !is_uniform || !value.is_null());
            ran.result.merge(&kept.collect());
            self.carry_over(&ran, &mut pending);
            let conditions = each.control.get("break_when");
            let conditions = conditions.map_or(&[][..], Value::one_or_many);
            let is_last = (!conditions.is_empty())
                .then(|| all_hold(conditions, &self.frame(item, index, &pending).scope));
            if let Some(Ok(is_last)) = is_last.as_ref().filter(|_| is_uniform) {
                ran.result.insert("break_when_result", *is_last);
            }
            let report = self.report(&ran, false);
            self.batch.engine.events.send(Event::ItemFinished(report));
            runs.push(ran);
            if is_last.transpose()? == Some(true) {
                break;
            }
        }
        Ok(runs)
    }

    pub fn frame(&self, item: Map, index: usize, pending: &Map) -> Frame {
        let view = View {
            pending: Some(pending.clone()),
            ..self.whole.view.clone()
        };
        Frame {
            scope: self.whole.scope_of(&view).with(item.clone()),
            view,
            item,
            index,
        }
    }
}

pub fn items(each: &Loop, module: &str, scope: &Scope) -> Result<Value> {
    if let Some(lookup) = &each.lookup {
        return scope
            .loop_items_for(module, lookup, &each.items)
            .map(|items| Value::from(items).untrusted())
            .map_err(|error| error.at(each.items.place()));
    }
    match scope.resolve(&each.items)? {
        list @ Value::List(_) => Ok(list),
        other => {
            let hint = if other.as_map().is_some() {
                "pass a mapping through `dict2items`"
            } else {
                "for a look-up, use `query`, which always gives a list"
            };
            let error = Error::new(format!("`loop` needs a list, not {}", other.describe()));
            Err(error.at(each.items.place()).hint(hint))
        }
    }
}

pub struct LoopNames {
    item: Value,
    index: Option<Value>,
    extended: bool,
    all_items: bool,
}

impl LoopNames {
    pub fn variables(&self, all: &Value, index: usize) -> Map {
        let items = all.one_or_many();
        let mut variables = map! { &self.item => &items[index], "ansible_loop_var" => &self.item };
        if let Some(name) = &self.index {
            variables.merge(&map! { name => index, "ansible_index_var" => name });
        }
        if self.extended {
            let left = items.len() - index;
            let mut about = map! {
                "index" => index + 1, "index0" => index, "first" => index == 0, "last" => left == 1,
                "length" => items.len(), "revindex" => left, "revindex0" => left - 1,
            };
            let optional = [
                ("allitems", Some(all).filter(|_| self.all_items)),
                ("nextitem", items.get(index + 1)),
                ("previtem", items[..index].last()),
            ];
            for (name, value) in optional {
                if let Some(value) = value {
                    about.insert(name, value);
                }
            }
            variables.insert("ansible_loop", about);
        }
        variables
    }
}
