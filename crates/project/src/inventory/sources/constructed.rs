//! `plugin: constructed`: variables and groups made from what earlier sources said.

use super::config::Config;
use super::construction::Construction;
use super::reader::Reader;
use crate::inventory::variables::Reach;
use kspray_data::{Map, Result};

pub fn read(reader: &mut Reader, config: &Map) -> Result<()> {
    let config = Config::new(config, &["use_vars_plugins"], reader)?;
    let construction = Construction::new(&config, reader.inventory)?;
    let reach = if config.flag("use_vars_plugins", false)? {
        Reach::WithFiles
    } else {
        Reach::InlineOnly
    };
    // Expressions may test for the groups that metadata gives.
    reader.inventory.place_by_metadata(reader.templar)?;
    for host in reader.inventory.graph.hosts().collect::<Vec<_>>() {
        construction.apply(reader, host, reach)?;
    }
    Ok(())
}
