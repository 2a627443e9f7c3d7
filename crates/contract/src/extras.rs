//! SELinux labels and the flags of `chattr`, which a listing of many paths lacks.

use crate::prelude::*;

/// Reads them for each path that is to get either.
pub async fn read_extras<'a>(
    paths: Vec<(&'a mut Found, &'a Attributes)>,
    context: &Context,
) -> Result<()> {
    let (mut wanting, mut looks) = (Vec::new(), Vec::new());
    for (found, attributes) in paths {
        if found.exists() && attributes.has_extras() {
            looks.push(Look::at(&found.path).for_setting(attributes));
            wanting.push(found);
        }
    }
    if !looks.is_empty() {
        for (found, seen) in wanting.into_iter().zip(context.probe(&looks).await?) {
            (found.label, found.flags) = (seen.label, seen.flags);
        }
    }
    Ok(())
}
