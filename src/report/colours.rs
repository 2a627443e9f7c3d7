//! Whether to print in colour, and the colours that ansible.cfg can choose.

use std::sync::OnceLock;

use console::{Color, Style};

use kspray_data::error::Kind;
use kspray_data::settings::{self, Setting};
use kspray_data::{Error, Map, Result};

pub struct Palette {
    pub ok: Style,
    pub changed: Style,
    pub skipped: Style,
    pub included: Style,
    pub error: Style,
    pub unreachable: Style,
    pub warning: Style,
    pub deprecation: Style,
    pub debug: Style,
    pub verbose: Style,
    pub added: Style,
    pub removed: Style,
    pub line_numbers: Style,
}

static PALETTE: OnceLock<Palette> = OnceLock::new();

pub fn palette() -> &'static Palette {
    PALETTE.get_or_init(|| Palette::read(&Map::new()).expect("valid default colours"))
}

/// Without `force_color` or `nocolor`, colour depends on the terminal and on `NO_COLOR`.
pub fn choose_colours(config: &Map) -> Result<()> {
    let forced = settings::ANSIBLE_FORCE_COLOR.is_on(config);
    if forced || settings::ANSIBLE_NOCOLOR.is_on(config) {
        console::set_colors_enabled(forced);
        console::set_colors_enabled_stderr(forced);
    }
    let chosen = Palette::read(config)?;
    PALETTE.get_or_init(|| chosen);
    Ok(())
}

impl Palette {
    fn read(config: &Map) -> Result<Self> {
        let read = |setting: Setting<String>| {
            let name = setting.value(config);
            style(&name.to_lowercase()).ok_or_else(|| {
                Error::new(format!("{} is `{name}`, which is no colour", setting.name))
                    .at(setting.place(config))
                    .hint("colours are written as `red`, `bright red`, `color160`, `rgb500` or `gray9`")
                    .of_kind(Kind::Usage)
            })
        };
        Ok(Self {
            ok: read(settings::COLOR_OK)?,
            changed: read(settings::COLOR_CHANGED)?,
            skipped: read(settings::COLOR_SKIP)?,
            included: read(settings::COLOR_INCLUDED)?,
            error: read(settings::COLOR_ERROR)?,
            unreachable: read(settings::COLOR_UNREACHABLE)?,
            warning: read(settings::COLOR_WARN)?,
            deprecation: read(settings::COLOR_DEPRECATE)?,
            debug: read(settings::COLOR_DEBUG)?,
            verbose: read(settings::COLOR_VERBOSE)?,
            added: read(settings::COLOR_DIFF_ADD)?,
            removed: read(settings::COLOR_DIFF_REMOVE)?,
            line_numbers: read(settings::COLOR_DIFF_LINES)?,
        })
    }
}

fn style(name: &str) -> Option<Style> {
    if let Some(rest) = name.strip_prefix("bright ") {
        return style(rest).map(Style::bold);
    }
    let number = |prefix| name.strip_prefix(prefix)?.parse::<u8>().ok();
    let cube = || {
        let digits = name.strip_prefix("rgb").filter(|it| it.len() == 3)?;
        u8::from_str_radix(digits, 6).ok().map(|index| 16 + index)
    };
    let gray = || number("gray")?.checked_add(232);
    Some(Style::new().fg(match name {
        "" | "normal" => return Some(Style::new()),
        "dark gray" => return Some(Style::new().black().bold()),
        "black" => Color::Black,
        "red" => Color::Red,
        "green" => Color::Green,
        "yellow" => Color::Yellow,
        "blue" => Color::Blue,
        "purple" | "magenta" => Color::Magenta,
        "cyan" => Color::Cyan,
        "white" | "gray" => Color::White,
        _ => Color::Color256(number("color").or_else(cube).or_else(gray)?),
    }))
}
