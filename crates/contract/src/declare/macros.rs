//! The two declaring macros.

/// Declares a struct of options. Its comments are the text of `kspray doc`.
///
/// A field is `name | alias | "other-alias": Type = default`. It is required unless it has a default,
/// or is an `Option`, a `Vec` or a `Map`. `+ { field: Struct }` after the fields adds the options of
/// another such struct. The struct is also a type for options that take a mapping.
/// `impl Name { .. }` does the same for a struct of another crate.
#[macro_export]
macro_rules! options {
    (
        $(#[doc = $summary:literal])*
        $(#[derive($($derive:ident),*)])?
        $vis:vis struct $name:ident {$(
            $(#[doc = $help:literal])*
            $field:ident $(| $alias:tt)*: $type:ty $(= $default:literal)?
        ),* $(,)?}
        $(+ { $($group:ident: $group_type:ty),* $(,)? })?
    ) => {
        $(#[doc = $summary])*
        $(#[derive($($derive),*)])?
        #[forbid(dead_code)]
        $vis struct $name {
            $($(#[doc = $help])* $vis $field: $type,)*
            $($($vis $group: $group_type,)*)?
        }

        $crate::options! {
            $(#[doc = $summary])*
            impl $name { $($(#[doc = $help])* $field $(| $alias)*: $type $(= $default)?),* }
            $(+ { $($group: $group_type),* })?
        }
    };
    (
        $(#[doc = $summary:literal])*
        impl $name:ident {$(
            $(#[doc = $help:literal])*
            $field:ident $(| $alias:tt)*: $type:ty $(= $default:literal)?
        ),* $(,)?}
        $(+ { $($group:ident: $group_type:ty),* })?
    ) => {
        const _: () = {
            use $crate::prelude::Value;
            use $crate::declare::{OptionType, Options, Reader, Spec};

            impl Options for $name {
                const SUMMARY: &'static str = concat!($($summary),*);

                fn specs() -> &'static [Spec] {
                    static SPECS: std::sync::LazyLock<Vec<Spec>> = std::sync::LazyLock::new(|| {
                        let own: &[Spec] = &[$(Spec::new::<$type>(
                            &[stringify!($field) $(, stringify!($alias))*],
                            concat!($($help),*),
                            None$(.or(Some(Value::from($default))))?,
                        )),*];
                        [own $($(, <$group_type as Options>::specs())*)?].concat()
                    });
                    &SPECS
                }

                fn take(_reader: &mut Reader) -> $crate::prelude::Result<Self> {
                    Ok(Self {
                        $($field: _reader.field()?,)*
                        $($($group: Options::take(_reader)?,)*)?
                    })
                }
            }

            impl OptionType for $name {
                fn type_name() -> String {
                    "mapping".into()
                }

                fn nested() -> &'static [Spec] {
                    Self::specs()
                }

                fn read(value: &Value) -> $crate::prelude::Result<Self> {
                    Self::take(&mut Reader::nested(Self::specs(), value)?)
                }

                fn check(value: &Value) -> $crate::prelude::Result<()> {
                    Reader::check_nested(Self::specs(), value)
                }
            }
        };
    };
}

/// Declares the words that an option may be: `enum State { Present = "present" | "installed", .. }`.
#[macro_export]
macro_rules! choices {
    (
        $(#[$meta:meta])*
        $vis:vis enum $name:ident {
            $($(#[$variant_meta:meta])* $variant:ident = $word:literal $(| $synonym:literal)*),* $(,)?
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $vis enum $name {
            $($(#[$variant_meta])* $variant),*
        }

        impl $name {
            #[allow(dead_code)]
            $vis fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),*
                }
            }
        }

        $crate::choices! { impl $name { $($variant = $word $(| $synonym)*),* } }
    };
    (impl $name:ident { $($variant:ident = $word:literal $(| $synonym:literal)*),* $(,)? }) => {
        impl $crate::declare::OptionType for $name {
            fn type_name() -> String {
                [$($word $(, $synonym)*),*].join(" | ")
            }

            fn read(value: &$crate::prelude::Value) -> $crate::prelude::Result<Self> {
                let index = $crate::declare::choose(value, &[$(&[$word $(, $synonym)*]),*])?;
                Ok([$(Self::$variant),*][index])
            }
        }
    };
}

pub use {choices, options};
