//! Prepares a template's text and parses it.

use std::sync::LazyLock;

use minijinja::machinery::{self, ast};
use minijinja::syntax::SyntaxConfig;
use regex::Regex;

use super::statements::Writer;
use super::{Form, Program};
use crate::FileOptions;
use kspray_data::error::{Attempt, Kind};
use kspray_data::{Error, Result, Source, bail, python};

const HEADER: &str = "#jinja2:";
pub fn compile(
    text: &str,
    form: Form,
    mut options: FileOptions,
    file: Option<&'static Source>,
) -> Result<Program> {
    let at = |line| file.map(|file| file.place(line, 1));
    // Ansible counts them before it reads other line ends as newlines.
    let trailing_newlines = text.len() - text.trim_end_matches('\n').len();
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let is_expression = matches!(form, Form::Expression | Form::Condition);
    let (body, header_lines) = match text.trim_start_matches('\u{feff}').strip_prefix(HEADER) {
        Some(rest) if !is_expression => {
            let (header, body) = rest.split_once('\n').unwrap_or((rest, ""));
            apply_header(header, &mut options)
                .map_err(|error| error.of_kind(Kind::Parse).at(at(1)))?;
            (body, 1)
        }
        _ => (text.as_str(), 0),
    };
    let syntax = syntax(&options)?;
    let body = respelled(body, is_expression, &syntax).map_err(|error| error.at(at(1)))?;
    let masked = mask_escapes(&body);
    let invalid = |error: minijinja::Error| {
        let what = if is_expression {
            "expression"
        } else {
            "template"
        };
        let detail = error.detail().unwrap_or("it cannot be parsed");
        let message = format!("syntax error in {what}: {detail}");
        Error::parse(message).at(at(error.line().unwrap_or(1) + header_lines))
    };
    let mut writer = Writer::new(&body, &masked, form, header_lines, &options);
    let mut is_one_variable = false;
    if is_expression {
        writer.result(&machinery::parse_expr(&masked).map_err(invalid)?);
    } else {
        let template = machinery::parse(&masked, "", syntax).map_err(invalid)?;
        if let ast::Stmt::Template(template) = &template
            && let [ast::Stmt::EmitExpr(only)] = &template.children[..]
        {
            is_one_variable = matches!(only.expr, ast::Expr::Var(_));
        }
        writer.statement(&template);
    }
    Ok(Program {
        name: String::new(),
        form,
        trailing_newlines: trailing_newlines.min(body.len()),
        is_one_variable,
        rewritten: writer.rewritten,
        origins: writer.origins,
        refusals: writer.refusals,
        plugins: writer.plugins,
        file,
        template: Default::default(),
        shared: Default::default(),
        options,
    })
}

/// Hides the escapes that minijinja might refuse. Strings are read from the real text, at the same offsets.
fn mask_escapes(text: &str) -> std::borrow::Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\[ux0-7]").expect("a valid pattern"));
    ESCAPE.replace_all(text, r"\n")
}

fn apply_header(header: &str, options: &mut FileOptions) -> Result<()> {
    for setting in header.split(',').filter(|it| !it.trim().is_empty()) {
        let shown = setting.trim();
        let invalid =
            || format!("`{shown}` in the `{HEADER}` header is not of the form `name: value`");
        let (name, value) = setting.split_once(':').attempt(invalid)?;
        let value = python::literal_eval(value).attempt(invalid)?;
        let text = Some(value.to_string());
        match name.trim() {
            "trim_blocks" => options.trim_blocks = Some(value.is_truthy()),
            "lstrip_blocks" => options.lstrip_blocks = Some(value.is_truthy()),
            "newline_sequence" => options.newline_sequence = text,
            "block_start_string" => options.block_start_string = text,
            "block_end_string" => options.block_end_string = text,
            "variable_start_string" => options.variable_start_string = text,
            "variable_end_string" => options.variable_end_string = text,
            "comment_start_string" => options.comment_start_string = text,
            "comment_end_string" => options.comment_end_string = text,
            // Trailing newlines are kept whatever this says.
            "keep_trailing_newline" => {}
            "line_statement_prefix" => {
                options.line_statement_prefix = value.as_str().map(String::from)
            }
            "line_comment_prefix" if value.is_null() => {}
            name => bail!("unsupported setting `{name}` in the `{HEADER}` header"),
        }
    }
    Ok(())
}

fn syntax(options: &FileOptions) -> Result<SyntaxConfig> {
    let or =
        |chosen: &Option<String>, default: &str| chosen.as_deref().unwrap_or(default).to_owned();
    SyntaxConfig::builder()
        .trim_blocks(options.trim_blocks.unwrap_or(true))
        .lstrip_blocks(options.lstrip_blocks.unwrap_or(false))
        .block_delimiters(
            or(&options.block_start_string, "{%"),
            or(&options.block_end_string, "%}"),
        )
        .variable_delimiters(
            or(&options.variable_start_string, "{{"),
            or(&options.variable_end_string, "}}"),
        )
        .comment_delimiters(
            or(&options.comment_start_string, "{#"),
            or(&options.comment_end_string, "#}"),
        )
        .line_statement_prefix(or(&options.line_statement_prefix, ""))
        .build()
        .attempt(|| "cannot use these delimiters")
}

fn respelled(text: &str, is_expression: bool, syntax: &SyntaxConfig) -> Result<String> {
    let masked = mask_escapes(text);
    let tokens: Vec<_> = machinery::tokenize(&masked, is_expression, syntax.clone())
        .map_while(Result::ok)
        .collect();
    let (mut out, mut done) = (String::new(), 0);
    for (range, replacement) in super::leniency::edits(&tokens, is_expression)? {
        out.extend([&text[done..range.start as usize], replacement]);
        done = range.end as usize;
    }
    Ok(out + &text[done..])
}
