//! ssh_config's keywords, by what kspray does with them. docs/reference/connections.md has the same lists.

use super::line::Line;
use kspray_data::{Error, Result};

const HONOURED: &str = "host match include ignoreunknown tag \
    addressfamily batchmode certificatefile ciphers connectionattempts connecttimeout forwardagent \
    globalknownhostsfile hashknownhosts hostkeyalgorithms hostkeyalias hostname identitiesonly \
    identityagent identityfile kbdinteractiveauthentication kexalgorithms macs \
    nohostauthenticationforlocalhost numberofpasswordprompts passwordauthentication port \
    preferredauthentications proxycommand proxyjump pubkeyauthentication sendenv \
    serveralivecountmax serveraliveinterval setenv stricthostkeychecking user userknownhostsfile";

/// With one of these on, the host is reached through the system's ssh.
pub const FOREIGN: &str = "bindaddress bindinterface canonicalizehostname gssapidelegatecredentials \
    gssapikeyexchange hostbasedauthentication knownhostscommand pkcs11provider proxyusefdpass \
    refuseconnection remoteforward revokedhostkeys securitykeyprovider tunnel";

/// These concern interactive use or ssh's own processes, or refine an option of another list.
const WITHOUT_EFFECT: &str = "addkeystoagent applemultipath canonicaldomains canonicalizefallbacklocal \
    canonicalizemaxdots canonicalizepermittedcnames casignaturealgorithms channeltimeout checkhostip \
    cipher clearallforwardings compression compressionlevel controlmaster controlpath controlpersist \
    dynamicforward enableescapecommandline enablesshkeysign escapechar exitonforwardfailure \
    fingerprinthash forkafterauthentication forwardx11 forwardx11timeout forwardx11trusted \
    gatewayports gssapiauthentication gssapiclientidentity gssapikexalgorithms gssapirenewalforcesrekey \
    gssapiserveridentity gssapitrustdns hostbasedacceptedalgorithms hostbasedkeytypes ipqos \
    kbdinteractivedevices keepalive localcommand localforward loglevel logverbose obscurekeystroketiming \
    permitlocalcommand permitremoteopen protocol pubkeyacceptedalgorithms pubkeyacceptedkeytypes \
    rekeylimit remotecommand requesttty requiredrsasize rhostsrsaauthentication rsaauthentication \
    sessiontype stdinnull streamlocalbindmask streamlocalbindunlink syslogfacility tcpkeepalive \
    tunneldevice updatehostkeys usekeychain useprivilegedport useroaming verifyhostkeydns \
    versionaddendum visualhostkey warnweakcrypto xauthlocation";

pub fn canonical(spelling: &str) -> String {
    match spelling.to_lowercase().as_str() {
        "challengeresponseauthentication" => "kbdinteractiveauthentication".into(),
        other => other.into(),
    }
}

pub fn check(line: &Line) -> Result<()> {
    let mut known = [HONOURED, FOREIGN, WITHOUT_EFFECT]
        .into_iter()
        .flat_map(str::split_whitespace);
    if known.clone().any(|keyword| keyword == line.keyword) {
        return Ok(());
    }
    let error = Error::new(format!("the ssh option `{}` is unknown", line.spelling));
    Err(error.at(line.place).suggest(&line.spelling, &mut known))
}
