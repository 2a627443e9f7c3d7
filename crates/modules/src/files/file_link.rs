//! The `file` module's symbolic and hard links.

use super::file::{File, state_of};
use crate::prelude::*;
use kspray_host::Expansion;

impl File {
    pub async fn link(
        &self,
        src: Option<&HostPath>,
        is_hard: bool,
        context: &Context,
    ) -> Result<Plan> {
        let own = Look::at(&self.path).for_setting(&self.attributes);
        let Some(src) = src else {
            let probe = (
                own.clone(),
                own.follow(self.follow),
                Exists::at(&self.path),
                self.times.probe()?,
            );
            let (own, target, is_reachable, times) = context.probe(&probe).await?;
            if own.link.is_none() && !(is_hard && own.exists()) {
                return Err(self.refusal("src is required for creating new links"));
            }
            let src = own.link.clone().filter(|_| is_reachable);
            let mut plan = Plan::reporting(map! { "dest" => &own.path, "src" => src });
            if is_reachable || !self.follow {
                plan.set_attributes(&target, &self.attributes);
                self.times.set(&mut plan, &target, false, &times)?;
            }
            if is_reachable {
                plan.describe(&own);
            }
            return Ok(plan);
        };

        // Where the link will lead, whether it is there yet or not.
        let (path, written) = (self.path.as_str().trim_end_matches('/'), src.as_str());
        let reached = match path.rsplit_once('/') {
            Some((folder, _)) if !is_hard && !written.starts_with(['/', '~', '$']) => {
                HostPath::expanding(format!("{folder}/{written}"))
            }
            _ => src.clone(),
        };
        let needs_target =
            is_hard || self.follow && (!self.attributes.is_empty() || self.times.is_given());
        let look = || Look::at(&reached).follow(!is_hard);
        let target = needs_target.then(|| look().for_setting(&self.attributes));
        let expanded = (Expansion(src.clone()), Exists::at(&reached));
        let (own, (src, is_reachable), target, times) = context
            .probe(&(own, expanded, target, self.times.probe()?))
            .await?;

        let identity = |found: &Found| found.metadata.as_ref().map(|it| (it.device, it.inode));
        let is_in_place = match &target {
            Some(target) if is_hard => own.exists() && identity(&own) == identity(target),
            _ => own.link.as_ref() == Some(&src),
        };
        let current = state_of(&own);
        let refuse =
            |message: String| Err(self.refusal(message).with_fields(map! { "src" => &src }));
        if !is_reachable && is_hard {
            return refuse(format!("src does not exist: {src}"));
        } else if !is_reachable && !self.force {
            return refuse(format!(
                "src file does not exist, use \"force=yes\" if you really want to create the link: {reached}"
            ));
        } else if !is_in_place && !self.force && own.exists() && (is_hard || own.link.is_none()) {
            let kind = if is_hard { "a hard link" } else { "symlink" };
            return refuse(format!(
                "refusing to convert from {current} to {kind} for {}",
                own.path
            ));
        }

        let mut plan = Plan::reporting(map! { "dest" => &own.path, "src" => &src });
        let on_link = if is_hard || self.follow {
            &Attributes::default()
        } else {
            &self.attributes
        };
        if is_in_place {
            plan.set_attributes(&own, on_link);
        } else {
            plan.link(&own, &src, is_hard, on_link);
            let after = map! { "state" => if is_hard { "hard" } else { "link" }, "src" => &src };
            let before = map! { "state" => current, "src" => own.link.clone() };
            plan.diff_properties(&own.path, &before, &after);
        }
        if let Some(target) = target.filter(Found::exists) {
            plan.set_attributes(&target, &self.attributes);
            self.times.set(&mut plan, &target, false, &times)?;
        }
        if is_reachable {
            plan.describe(&own);
        }
        Ok(plan)
    }
}
