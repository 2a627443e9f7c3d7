//! Collects what a template writes, and decides what type the result has.

use crate::Templar;
use crate::compile::Program;
use crate::dialect::{self, Dialect};
use crate::item::{Item, checked_size};
use kspray_data::{Result, Text, settings};

pub struct Output {
    dialect: Dialect,
    reads_back: bool,
    is_file: bool,
    /// 2.18 with `jinja2_native`.
    is_native: bool,
    current: Capture,
    /// What a macro or a `set` block has interrupted.
    outer: Vec<Capture>,
}

#[derive(Default)]
struct Capture {
    /// The first piece, for as long as it is the only one.
    only: Option<Item>,
    text: String,
    pieces: usize,
    /// Some of `text` is data that could be read as more than a name or a number.
    has_data: bool,
}

impl Capture {
    fn write(&mut self, item: &Item, dialect: Dialect) -> Result<()> {
        let text = item.printed(dialect)?;
        self.has_data |= !text.is_trusted() && text.contains(['(', '|', '{', '%']);
        checked_size((self.text.len() + text.len()) as i128)?;
        self.text += &text;
        Ok(())
    }

    /// In 2.18, a condition may be put together from parts. Data among them must not be able to call anything.
    fn into_text(self, dialect: Dialect) -> Text {
        let text = Text::from(self.text);
        let trusted = text.clone().trusted();
        if dialect.has_loose_conditions() && !self.has_data && !trusted.is_template() {
            trusted
        } else {
            text
        }
    }
}

impl Output {
    pub fn new(templar: &Templar, reads_back: bool, is_file: bool) -> Self {
        let dialect = templar.dialect();
        Self {
            dialect,
            is_native: !dialect.keeps_types()
                && !is_file
                && settings::DEFAULT_JINJA2_NATIVE.is_on(templar.config()),
            reads_back,
            is_file,
            current: Capture::default(),
            outer: Vec::new(),
        }
    }

    pub fn emit(&mut self, item: Item) -> Result<()> {
        item.defined()?;
        let item = match item {
            Item::None => return Ok(()),
            Item::Text(text)
                if text.is_template()
                    && (self.is_file || !self.dialect.renders_raw_text_again()) =>
            {
                text.untrusted().into()
            }
            item => item,
        };
        let capture = &mut self.current;
        capture.pieces += 1;
        if capture.pieces == 1 {
            capture.only = Some(item);
            return Ok(());
        }
        if let Some(first) = capture.only.take() {
            capture.write(&first, self.dialect)?;
        }
        capture.write(&item, self.dialect)
    }

    /// In a file, a lone piece is printed at once, so that an error in it has its line.
    pub fn check(&self, item: &Item) -> Result<()> {
        if self.is_file && self.outer.is_empty() && self.current.pieces == 0 {
            item.printed(self.dialect)?;
        }
        Ok(())
    }

    pub fn open(&mut self) {
        self.outer.push(std::mem::take(&mut self.current));
    }

    pub fn close(&mut self) -> Result<Item> {
        let mut capture =
            std::mem::replace(&mut self.current, self.outer.pop().unwrap_or_default());
        if self.dialect.keeps_types() || self.is_native {
            let item = match capture.only.take() {
                Some(only) => only,
                None if capture.pieces == 0 => Item::None,
                None => capture.into_text(self.dialect).into(),
            };
            return Ok(match item {
                Item::Text(text) if self.is_native => dialect::read_back_natively(text),
                Item::Blank if self.is_native => "".into(),
                item => item,
            });
        }
        let text = match capture.only.take() {
            Some(item @ (Item::List(_) | Item::Dict(_) | Item::Bool(_))) if self.reads_back => {
                return Ok(item);
            }
            Some(Item::Text(text)) if text.is_trusted() || text.is_verbatim() => text,
            only => {
                only.map_or(Ok(()), |item| capture.write(&item, self.dialect))?;
                capture.into_text(self.dialect)
            }
        };
        Ok(if self.reads_back {
            dialect::read_back(text)
        } else {
            text.into()
        })
    }

    pub fn expression(&mut self) -> Item {
        self.current.only.take().unwrap_or(Item::None)
    }

    pub fn finish(&mut self, program: &Program) -> Result<Item> {
        if program.is_one_variable
            && !self.is_file
            && matches!(
                self.current.only,
                None | Some(Item::Int(_) | Item::Float(_))
            )
        {
            return Ok(self.expression());
        }
        let text = match self.close()? {
            Item::Text(text) => text,
            Item::Blank if self.is_file => Text::default(),
            other => return Ok(other),
        };
        // The parser drops a final newline, and `trim_blocks` may drop another. Ansible puts them back.
        let newline = program.options.newline_sequence.as_deref().unwrap_or("\n");
        let kept = text.len() - text.trim_end_matches('\n').len();
        Ok(match program.trailing_newlines.saturating_sub(kept) {
            0 => text,
            lost => text.derive(format!("{text}{}", newline.repeat(lost))),
        }
        .into())
    }
}
