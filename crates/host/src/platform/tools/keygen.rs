//! SSH key pairs, through ssh-keygen. Without a terminal it reads a passphrase from stdin, which keeps
//! that out of process lists.

use crate::platform::{Query, operand};
use crate::remote::quote;
use crate::{Change, HostPath, text};

pub struct Pair<'a> {
    pub kind: &'a str,
    pub bits: Option<u32>,
    /// The default is Ansible's, with the host's name.
    pub comment: Option<&'a str>,
    pub passphrase: Option<&'a str>,
}

impl Pair<'_> {
    /// Puts it at `path` and `path.pub`. With an owner and group, it also makes their folder.
    pub fn generate(&self, path: &str, owner: Option<[u32; 2]>) -> Change {
        let size = self.bits.filter(|bits| *bits > 0);
        let size = size.map(|bits| format!(" -b {bits}")).unwrap_or_default();
        let (kind, passphrase) = (quote(self.kind), quote(self.passphrase.unwrap_or_default()));
        let comment = (self.comment).map_or(r#""ansible-generated on $(uname -n)""#.into(), quote);
        let mut script = format!(
            r#"(d=$(mktemp -d "$f.XXXXXX") && trap 'rm -rf "$d"' EXIT && unset DISPLAY SSH_ASKPASS_REQUIRE &&
printf '%s\n' {passphrase} {passphrase} | setsid ssh-keygen -q -t {kind}{size} -C {comment} -f "$d/key" &&
mv -fT "$d/key.pub" "$f.pub" && mv -fT "$d/key" "$f")"#
        );
        if let Some([user, group]) = owner {
            let give = format!("chown -h {user}:{group}");
            script = format!(
                r#"{{ [ -d "${{f%/*}}" ] || {{ mkdir -m 700 "${{f%/*}}" && {give} "${{f%/*}}"; }}; }} && {script} && {give} "$f" "$f.pub""#
            );
        }
        let script = format!("f={}; {script}", operand(path));
        Change::opaque(format!("cannot make {path}"), script)
    }
}

/// The public key of a private one, and on a second line its fingerprint.
pub fn describe(file: &HostPath, passphrase: Option<&str>) -> Query<String> {
    let (file, passphrase) = (file.word(), quote(passphrase.unwrap_or_default()));
    // ssh-keygen refuses a key that others can read, so it gets a private copy.
    Query::printed(format!(
        r#"(t=$(mktemp) && trap 'rm -f "$t"' EXIT && cat {file} >"$t" && unset DISPLAY SSH_ASKPASS_REQUIRE &&
k=$(printf '%s\n' {passphrase} | setsid ssh-keygen -y -f "$t") && printf '%s\n' "$k" && printf '%s\n' "$k" | ssh-keygen -lf -)"#
    ))
}

/// Whether a user's home exists. If the private key in it does too: its public key, and on a second line
/// its fingerprint.
pub fn in_home(user: &str, key: Option<&str>) -> Query<(bool, Option<String>)> {
    let read = |file| {
        format!(
            r#"(cd "$h" && f={file} && [ -f "$f" ] && echo + && cat "$f.pub" && ssh-keygen -lf "$f.pub"); "#
        )
    };
    let (user, read) = (quote(user), key.map(operand).map(read).unwrap_or_default());
    let script = format!(
        r#"h=$(getent passwd -- {user} || grep ^{user}: /etc/passwd) && h=${{h%:*}} && h=${{h##*:}} && {{ {read}[ -e "$h" ]; }}"#
    );
    Query::new(script, |output| {
        let described = output.stdout.strip_prefix(b"+\n").map(text);
        Ok((output.status == 0, described))
    })
}
