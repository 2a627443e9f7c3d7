//! Filters for any value: defaults, choices and types.

use super::Table;
use crate::call::Call;
use crate::item::{Item, Undefined};
use kspray_data::{Error, Result, secrets, warnings};

pub const FILTERS: Table = &[
    ("default d", default),
    ("mandatory", mandatory),
    ("ternary", ternary),
    ("bool", boolean),
    ("register_secret", register_secret),
    ("mask_secrets", |input, call| {
        let [mask] = call.bind(["mask_placeholder"])?;
        // The result changes as secrets become known.
        crate::trace::volatile();
        let masked = secrets::mask_with(input.str()?, mask.str_or("$REDACTED$")?);
        Ok(masked.as_ref().into())
    }),
    ("string", |input, call| call.just(input.text()?.verbatim())),
    ("safe", |input, call| call.just(input.text()?.markup(true))),
    ("type_debug", |input, call| match input {
        Item::Text(text) if call.is_older() && text.is_trusted() && text.place().is_some() => {
            call.just("AnsibleUnicode")
        }
        _ if input.is_defined().is_err() && !call.is_older() => {
            call.just("CapturedExceptionMarker")
        }
        _ => call.just(input.type_name()),
    }),
];

fn default(input: &Item, call: &Call) -> Result<Item> {
    let [fallback, boolean] = call.bind(["default_value", "boolean"])?;
    let is_usable =
        input.is_defined_in(call.scope.dialect())? && (!boolean.flag()? || input.truth()?);
    Ok(if is_usable {
        input.clone()
    } else {
        fallback.or("")
    })
}

fn mandatory(input: &Item, call: &Call) -> Result<Item> {
    let [message] = call.bind(["msg"])?;
    if input.is_defined()? {
        return Ok(input.clone());
    }
    Err(match (message.given(), input) {
        (Some(message), _) => Error::new(message.text()?),
        (_, Item::Undefined(missing)) if let Undefined::Variable(name) = &**missing => {
            Error::new(format!("Mandatory variable '{name}' not defined."))
        }
        _ => Error::new(format!(
            "Mandatory variable not defined: {}",
            input.expected("a value")
        )),
    })
}

fn register_secret(input: &Item, call: &Call) -> Result<Item> {
    let [action] = call.bind(["validation_action"])?;
    let problem = || Error::new("a secret must be text that is not blank");
    let text = input.defined()?.as_str();
    let text = text.filter(|text| !text.trim().is_empty());
    match (text, action.str_or("error")?) {
        (Some(text), _) => {
            secrets::register(text);
            crate::trace::secret();
            return Ok(input.text()?.secret().into());
        }
        (None, "warn") => warnings::warn(problem()),
        (None, "ignore") => {}
        (None, _) => return Err(problem()),
    }
    Ok(input.clone())
}

fn ternary(input: &Item, call: &Call) -> Result<Item> {
    let [yes, no, neither] = call.bind(["true_val", "false_val", "none_val"])?;
    let (yes, no) = (yes.required()?, no.required()?);
    Ok(match neither.given() {
        Some(neither) if matches!(input, Item::None) => neither,
        _ if input.truth()? => yes,
        _ => no,
    }
    .clone())
}

fn boolean(input: &Item, call: &Call) -> Result<Item> {
    call.just(match input.defined()? {
        Item::None if call.is_older() => Item::None,
        Item::Text(text) => ["yes", "on", "1", "true"]
            .iter()
            .any(|word| text.eq_ignore_ascii_case(word))
            .into(),
        other => (other.as_float() == Some(1.0)).into(),
    })
}
