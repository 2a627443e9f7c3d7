//! The ways in which a field may be written, as schemas that `shape` understands.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

macro_rules! form {
    ($(#[$about:meta])* $name:ident = $schema:expr) => {
        $(#[$about])*
        pub enum $name {}

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

fn text_or_reference(is_secret: bool) -> Schema {
    json_schema!({
        "type": ["string", "object"],
        "writeOnly": is_secret,
        "properties": {
            "env": {"type": "string", "description": "The environment variable that holds it."},
            "file": {"type": "string", "description": "The file that holds it, from the spec's folder."},
            "key": {"type": "string", "description": "Its top-level key, if the file is YAML."},
        },
        "additionalProperties": false,
    })
}

form! {
    /// Text that is kept as it is, or where to read it.
    Content = text_or_reference(false)
}

form! {
    /// Like `Content`, but trimmed and never printed.
    Secret = text_or_reference(true)
}

form! {
    OneOrMany = json_schema!({"type": ["array", "string"], "items": {"type": "string"}})
}

form! {
    /// Read as text.
    Scalar = json_schema!({"type": ["string", "number", "boolean"]})
}

form! {
    /// Kept as it is, with its vault values opened.
    Anything = json_schema!({"description": "Any value."})
}

pub type Scalars = std::collections::BTreeMap<String, Scalar>;
