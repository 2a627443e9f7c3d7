//! The hosts that go through a play together, and where each of them stands.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Semaphore;

use super::handlers::Handlers;
use super::{Engine, Loss};
use kspray_data::error::Kind;
use kspray_data::{Error, Map, Result, Text, Value, map};
use kspray_project::inventory::HostId;
use kspray_project::playbook::{Loader, Play, Role, Strategy, Task};
use kspray_project::vars::{PlayLayers, Subject, View};
use kspray_template::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Active,
    /// Failed, and on its way to a `rescue` or `always`.
    Unwinding,
    Lost(Loss),
    /// `meta: end_role`, until the role's end.
    LeavingRole,
    /// `meta: end_host`.
    Ended,
}

/// How much of the run is cut short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Batch,
    Play,
    Playbook,
}

pub struct Progress {
    pub standing: Standing,
    /// It left the run in an earlier play.
    pub came_lost: bool,
    pub layers: Arc<PlayLayers>,
    /// The names and topics notified since handlers last ran.
    pub notified: BTreeSet<String>,
    /// The handlers that those have come to mean, by position.
    pub due: BTreeSet<usize>,
    /// Failed through another host's `run_once` task, so the nearest `rescue` is not for it.
    pub misses_rescue: bool,
    /// It has failed and no `rescue` awaits it, so it runs only `always` and forced handlers.
    pub is_doomed: bool,
    /// `meta: clear_host_errors` came during its `always`.
    pub is_cleared: bool,
    /// The identities of roles in which a task ran, and of those of them that are finished.
    pub roles_begun: HashSet<Arc<str>>,
    pub roles_done: HashSet<Arc<str>>,
}

pub struct State {
    pub hosts: HashMap<HostId, Progress>,
    pub handlers: Handlers,
    pub ending: Option<Ending>,
    pub throttles: HashMap<String, Arc<Semaphore>>,
    roles: Vec<Arc<Role>>,
    /// Built again when a host leaves or a role is included.
    magic: Option<Map>,
}

impl State {
    pub fn host(&mut self, host: HostId) -> &mut Progress {
        self.hosts
            .get_mut(&host)
            .expect("only the batch's hosts run its tasks")
    }
}

pub struct Batch {
    pub engine: Arc<Engine>,
    pub play: Arc<Play>,
    /// The play's variables without any host's.
    pub scope: Scope,
    pub layers: Arc<PlayLayers>,
    pub members: Vec<HostId>,
    pub strategy: Strategy,
    pub force_handlers: bool,
    pub max_fail_percentage: Option<f64>,
    pub look_ahead: super::look_ahead::LookAhead,
    play_hosts: Vec<HostId>,
    state: Mutex<State>,
}

impl Batch {
    pub fn new(
        engine: &Arc<Engine>,
        play: &Arc<Play>,
        layers: &Arc<PlayLayers>,
        scope: &Scope,
        play_hosts: &[HostId],
        members: &[HostId],
    ) -> Result<Arc<Self>> {
        let keyword = |name| -> Result<_> {
            let default = || engine.options.keywords.get(name).cloned();
            Ok(play.keyword(name, scope)?.or_else(default))
        };
        let percentage = |value: Value| {
            let number = value.to_string().trim_end_matches('%').trim().parse();
            number.map_err(|_| {
                let message = format!("`max_fail_percentage` must be a number, not `{value}`");
                Error::parse(message).at(play.written.place_of("max_fail_percentage"))
            })
        };
        let progress = |loss: Option<Loss>| Progress {
            standing: loss.map_or(Standing::Active, Standing::Lost),
            came_lost: loss.is_some(),
            layers: layers.clone(),
            notified: BTreeSet::new(),
            due: BTreeSet::new(),
            misses_rescue: false,
            is_doomed: false,
            is_cleared: false,
            roles_begun: HashSet::new(),
            roles_done: HashSet::new(),
        };
        let loss = |host: &HostId| engine.ledger().lost.get(host).copied();
        let batch = Arc::new(Self {
            engine: engine.clone(),
            play: play.clone(),
            scope: scope.clone(),
            layers: layers.clone(),
            members: members.to_vec(),
            strategy: keyword("strategy")?
                .as_ref()
                .map_or(Ok(Strategy::Linear), Strategy::read)?,
            force_handlers: keyword("force_handlers")?
                .and_then(|value| value.to_bool())
                .unwrap_or(false),
            max_fail_percentage: keyword("max_fail_percentage")?
                .map(percentage)
                .transpose()?,
            look_ahead: Default::default(),
            play_hosts: play_hosts.to_vec(),
            state: Mutex::new(State {
                hosts: members
                    .iter()
                    .map(|host| (*host, progress(loss(host))))
                    .collect(),
                handlers: Handlers::default(),
                ending: None,
                throttles: HashMap::new(),
                roles: play.roles.iter().map(|(role, _)| role.clone()).collect(),
                magic: None,
            }),
        });
        batch.add_handlers(&play.handlers);
        Ok(batch)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Those of `hosts` that stand so. None, once the batch is cut short.
    pub fn standing(&self, hosts: &[HostId], standing: Standing) -> Vec<HostId> {
        let state = self.state();
        let stands =
            |host: &HostId| state.ending.is_none() && state.hosts[host].standing == standing;
        hosts.iter().copied().filter(stands).collect()
    }

    pub fn set_standing(&self, hosts: &[HostId], standing: Standing) {
        let mut state = self.state();
        for host in hosts {
            let before = std::mem::replace(&mut state.host(*host).standing, standing);
            match (before, standing) {
                (_, Standing::Lost(loss)) => drop(self.engine.ledger().lost.insert(*host, loss)),
                (Standing::Lost(_), _) => drop(self.engine.ledger().lost.remove(host)),
                (_, Standing::Ended) => {}
                _ => continue,
            }
            state.magic = None;
        }
    }

    /// Those of `hosts` that stand as `from` come to stand as `to`.
    pub fn shift(&self, hosts: &[HostId], from: Standing, to: Standing) {
        self.set_standing(&self.standing(hosts, from), to);
    }

    pub fn set_doomed(&self, hosts: &[HostId], is_doomed: bool) {
        let mut state = self.state();
        for host in hosts {
            state.host(*host).is_doomed = is_doomed;
            state.magic = None;
        }
    }

    /// Takes in the roles of a dynamic include. A public one is seen also by hosts that skipped it.
    pub fn add_roles(&self, roles: &[(Arc<Role>, bool)]) {
        if roles.is_empty() {
            return;
        }
        let mut state = self.state();
        let new = roles
            .iter()
            .filter(|(role, _)| state.roles.iter().all(|known| known.name != role.name));
        let new: Vec<_> = new.map(|(role, _)| role.clone()).collect();
        state.roles.extend(new);
        state.magic = None;
        for (role, _) in roles.iter().filter(|(_, public)| *public) {
            // Hosts that shared their layers go on sharing them.
            let mut exposed = HashMap::new();
            for host in &self.members {
                let layers = &mut state.host(*host).layers;
                let (_, after) = exposed.entry(Arc::as_ptr(layers)).or_insert_with(|| {
                    let mut after = PlayLayers::clone(layers);
                    after.role_defaults.merge(&role.defaults);
                    after.role_vars.merge(&role.vars);
                    (layers.clone(), Arc::new(after))
                });
                *layers = after.clone();
            }
        }
    }

    fn magic(&self, state: &State) -> Map {
        let lost = self.engine.ledger().lost.clone();
        let is_out = |host: &Progress| host.is_doomed || host.standing == Standing::Ended;
        let has_left =
            |host: &HostId| lost.contains_key(host) || state.hosts.get(host).is_some_and(is_out);
        let names = |hosts: &[HostId], keep: &dyn Fn(&HostId) -> bool| -> Value {
            let inventory = &self.engine.store.read().inventory;
            let kept = hosts.iter().filter(|host| keep(host));
            kept.map(|host| inventory.name(*host).clone()).collect()
        };
        let roles = |keep: fn(&Role) -> bool| -> Value {
            let kept = state.roles.iter().filter(|role| keep(role));
            kept.map(|role| &role.name).unique().collect()
        };
        let batch = names(&self.members, &|host| !has_left(host));
        map! {
            "ansible_play_name" => self.play.name(&self.scope),
            "ansible_play_hosts_all" => names(&self.play_hosts, &|_| true),
            "ansible_play_hosts" => names(&self.play_hosts, &|host| !has_left(host)),
            "ansible_current_hosts" => &batch,
            "ansible_failed_hosts" => names(&self.members, &|host| lost.get(host) == Some(&Loss::Failed)),
            "ansible_play_batch" => &batch,
            "play_hosts" => batch,
            "ansible_role_names" => roles(|_| true),
            "ansible_play_role_names" => roles(|role| !role.is_dependency),
            "role_names" => roles(|role| !role.is_dependency),
            "ansible_dependent_role_names" => roles(|role| role.is_dependency),
        }
    }

    /// The variables that `task` has on `host`.
    pub fn view(&self, task: &Task, host: HostId) -> Result<View> {
        self.view_through(&self.engine.loader, task, host)
    }

    pub fn view_through(&self, loader: &Loader, task: &Task, host: HostId) -> Result<View> {
        let mut state = self.state();
        if state.magic.is_none() {
            state.magic = Some(self.magic(&state));
        }
        let mut view = View {
            play: Some(state.host(host).layers.clone()),
            task: Some(task.inherited.layers.clone()),
            play_magic: state.magic.clone(),
            ..View::of(&self.engine.store, Subject::Host(host))
        };
        drop(state);
        let files = self.play.vars_files.iter().flat_map(Value::one_or_many);
        if files.filter_map(Value::as_text).any(Text::is_template) {
            self.read_vars_files(loader, &mut view)?;
        }
        Ok(view)
    }

    /// Their names may change with each task, as facts arrive.
    fn read_vars_files(&self, loader: &Loader, view: &mut View) -> Result<()> {
        let mut layers = view.play.as_deref().cloned().unwrap_or_default();
        layers.files = Map::new();
        for entry in &self.play.vars_files {
            view.play = Some(Arc::new(layers.clone()));
            let scope = loader.templar().scope(Arc::new(view.clone()));
            match loader.vars_file(entry, self.play.folder(), &scope) {
                Ok(variables) => layers.files.merge(&variables),
                Err(error) if error.kind == Kind::Undefined => {}
                Err(error) => return Err(error),
            }
        }
        view.play = Some(Arc::new(layers));
        Ok(())
    }

    pub fn scope_of(&self, view: &View) -> Scope {
        self.engine.loader.templar().scope(Arc::new(view.clone()))
    }
}
