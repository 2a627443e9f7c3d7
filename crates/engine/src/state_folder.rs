//! Where journals and histories lie on the controller.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub fn state_folder() -> PathBuf {
    kspray_data::files::xdg_folder("XDG_STATE_HOME", "~/.local/state").join("kspray")
}

pub fn make_private_folder(folder: &Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

pub fn remove_expired(files: &[PathBuf], lifetime: Duration) {
    let age = |path: &Path| path.metadata().ok()?.modified().ok()?.elapsed().ok();
    for path in files.iter().filter(|path| age(path) > Some(lifetime)) {
        let _ = std::fs::remove_file(path);
    }
}
