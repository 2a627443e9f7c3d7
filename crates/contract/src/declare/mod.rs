//! One declaration of a module gives its arguments, its checks and its manual.

mod about;
mod definition;
mod host_types;
mod macros;
mod spec;
mod turns;
mod types;

use std::sync::Arc;

use super::{Context, Definition, Outcome, Plan};
use kspray_data::Result;
use kspray_host::Probe;

pub use about::{About, Manner, Manual};
pub use definition::{define, define_shared};
pub use macros::{choices, options};
pub use spec::{Options, Others, Reader, Spec};
pub use types::{Moot, OptionType, Secret, choose, is_secret};

pub type Table = Vec<Arc<dyn Definition>>;

/// A module that reads once, decides, then writes. It gets check mode and diffs for free.
pub trait Planned: Options {
    const ABOUT: About;
    type Probe: Probe;

    fn probe(&self) -> Self::Probe;
    fn plan(&self, seen: Seen<Self>) -> Result<Plan>;
}

/// What a module's probe found.
pub type Seen<M> = <<M as Planned>::Probe as Probe>::Seen;

/// A module of several steps. It honours `Context::check_mode` itself, or ends in `Plan::apply`.
pub trait Module: Options {
    const ABOUT: About;

    fn run(&self, context: &Context) -> impl Future<Output = Result<Outcome>> + Send;
}

/// A `Module` whose runs all share some state.
pub trait SharedModule: Options {
    const ABOUT: About;
    type State: Send + Sync + 'static;

    fn run(
        &self,
        state: &Self::State,
        context: &Context,
    ) -> impl Future<Output = Result<Outcome>> + Send;
}

impl<M: Planned> Module for M {
    const ABOUT: About = <M as Planned>::ABOUT;

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let seen = context.probe(&self.probe()).await?;
        self.plan(seen)?.apply(context).await
    }
}
