//! Makes an SSH key pair on a host.

use kspray_host::remote::quote;

/// Shell text that puts a new pair at `$f` and `$f.pub`. `comment` is a shell word.
pub fn generate(kind: &str, bits: Option<u32>, comment: &str, passphrase: Option<&str>) -> String {
    let size = bits
        .filter(|bits| *bits > 0)
        .map(|bits| format!(" -b {bits}"))
        .unwrap_or_default();
    let passphrase = quote(passphrase.unwrap_or_default());
    // Without a terminal ssh-keygen reads the passphrase from stdin, which keeps it out of process lists.
    format!(
        r#"(d=$(mktemp -d "$f.XXXXXX") && trap 'rm -rf "$d"' EXIT && unset DISPLAY SSH_ASKPASS_REQUIRE &&
printf '%s\n' {passphrase} {passphrase} | setsid ssh-keygen -q -t {}{size} -C {comment} -f "$d/key" &&
mv -fT "$d/key.pub" "$f.pub" && mv -fT "$d/key" "$f")"#,
        quote(kind)
    )
}

/// Shell text that prints the public key of the private key in the shell word `file`, then its fingerprint.
pub fn describe(file: &str, passphrase: Option<&str>) -> String {
    let passphrase = quote(passphrase.unwrap_or_default());
    // ssh-keygen refuses a key that others can read, so it gets a private copy.
    format!(
        r#"(t=$(mktemp) && trap 'rm -f "$t"' EXIT && cat {file} >"$t" && unset DISPLAY SSH_ASKPASS_REQUIRE &&
k=$(printf '%s\n' {passphrase} | setsid ssh-keygen -y -f "$t") && printf '%s\n' "$k" && printf '%s\n' "$k" | ssh-keygen -lf -)"#
    )
}
