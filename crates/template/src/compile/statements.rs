//! Rewrites statements. Control flow stays minijinja's; output goes to the runtime, which keeps its types.

use minijinja::machinery::Span;
use minijinja::machinery::ast::{Expr, Macro, Stmt};

use super::Form;
use super::expressions::quoted;
use crate::FileOptions;
use kspray_data::Error;
use kspray_python::Kind;

pub struct Writer<'a> {
    pub rewritten: String,
    pub origins: Vec<(usize, usize)>,
    pub refusals: Vec<(Error, (usize, usize))>,
    pub plugins: Vec<(Kind, String, (usize, usize))>,
    pub(super) text: &'a str,
    /// What was parsed: `text` with some escapes hidden.
    masked: &'a str,
    pub(super) form: Form,
    header_lines: usize,
    options: &'a FileOptions,
    pub(super) literal_backslashes: bool,
    /// After `extends`, only blocks give output.
    muted: bool,
    /// Which of `varargs` and `kwargs` the macro being written has used.
    pub(super) catch_alls: Vec<&'a str>,
}

impl<'a> Writer<'a> {
    pub fn new(
        text: &'a str,
        masked: &'a str,
        form: Form,
        header_lines: usize,
        options: &'a FileOptions,
    ) -> Self {
        Self {
            rewritten: String::new(),
            origins: Vec::new(),
            refusals: Vec::new(),
            plugins: Vec::new(),
            text,
            masked,
            form,
            header_lines,
            options,
            literal_backslashes: false,
            muted: false,
            catch_alls: Vec::new(),
        }
    }

    pub(super) fn origin(&self, span: Span) -> (usize, usize) {
        let line = usize::from(span.start_line) + self.header_lines;
        (line, usize::from(span.start_col) + 1)
    }

    /// Each tag gets a line of its own, which leads an error back to its origin.
    fn tag(&mut self, span: Span, content: impl std::fmt::Display) {
        self.rewritten += &format!("{{% {content}\n%}}");
        self.origins.push(self.origin(span));
    }

    fn emit(&mut self, span: Span, expression: &str) {
        if !self.muted {
            self.rewritten += &format!("{{{{ {expression}|_emit\n}}}}");
            self.origins.push(self.origin(span));
        }
    }

    pub fn result(&mut self, expression: &Expr<'a>) {
        let rewritten = self.expression(expression);
        self.emit(expression.span(), &rewritten);
    }

    fn body(&mut self, statements: &[Stmt<'a>]) {
        statements
            .iter()
            .for_each(|statement| self.statement(statement));
    }

    fn enclosed(&mut self, span: Span, statements: &[Stmt<'a>], end: &str) {
        let muted = std::mem::take(&mut self.muted);
        self.body(statements);
        self.muted = muted;
        self.tag(span, end);
    }

    fn captured(&mut self, span: Span, statements: &[Stmt<'a>]) {
        self.tag(span, "set _captured = _open()");
        self.tag(span, "with");
        self.enclosed(span, statements, "endwith");
    }

    /// A macro's body, and then its parameters, which depend on what the body uses.
    fn definition(
        &mut self,
        span: Span,
        definition: &Macro<'a>,
        head: impl FnOnce(String) -> String,
        end: &str,
    ) {
        let outer_catch_alls = std::mem::take(&mut self.catch_alls);
        let outer_text = std::mem::take(&mut self.rewritten);
        self.origins.push(self.origin(span));
        self.enclosed(span, &definition.body, end);
        let used = std::mem::replace(&mut self.catch_alls, outer_catch_alls);
        let body = std::mem::replace(&mut self.rewritten, outer_text);
        let parameters: Vec<_> = definition.args.iter().map(target).collect();
        let unnamed = ["varargs", "kwargs"]
            .into_iter()
            .filter(|name| used.contains(name) && !parameters.iter().any(|own| own == name));
        let (mut extra, mut prologue) = (Vec::new(), String::new());
        for name in unnamed {
            extra.push(format!("_{name}=none"));
            prologue += &format!("{{% set {name} = _{name} %}}");
        }
        // A default may use the parameters before it.
        let optional = &parameters[parameters.len().saturating_sub(definition.defaults.len())..];
        for (name, default) in optional.iter().zip(&definition.defaults) {
            let default = self.expression(default);
            prologue += &format!("{{% set {name} = {default} if {name}|_is_absent else {name} %}}");
        }
        let head = head([parameters, extra].concat().join(", "));
        self.rewritten += &format!("{{% {head}\n%}}{prologue}{body}");
    }

    pub fn statement(&mut self, statement: &Stmt<'a>) {
        match statement {
            Stmt::Template(template) => self.body(&template.children),
            Stmt::EmitRaw(raw) if raw.raw.is_empty() => {}
            Stmt::EmitRaw(raw) => {
                let start = raw.raw.as_ptr().addr() - self.masked.as_ptr().addr();
                let kept = start - usize::from(self.follows_raw_tag(start));
                let newline = self.options.newline_sequence.as_deref().unwrap_or("\n");
                let text = self.text[kept..start + raw.raw.len()].replace('\n', newline);
                self.emit(raw.span(), &format!("{}|_written", quoted(&text)));
            }
            Stmt::EmitExpr(emit) => {
                self.literal_backslashes = self.form == Form::Value;
                let expression = self.expression(&emit.expr);
                self.literal_backslashes = false;
                self.emit(emit.span(), &expression);
            }
            Stmt::IfCond(branch) => {
                let test = self.expression(&branch.expr);
                self.tag(branch.span(), format_args!("if {test}|_truth"));
                self.body(&branch.true_body);
                self.tag(branch.span(), "else");
                self.body(&branch.false_body);
                self.tag(branch.span(), "endif");
            }
            Stmt::ForLoop(each) => {
                let items = self.expression(&each.iter);
                let filter = match &each.filter_expr {
                    Some(test) => format!("if {}|_truth", self.expression(test)),
                    None => String::new(),
                };
                let recursive = if each.recursive { "recursive" } else { "" };
                let target = target(&each.target);
                let head = format_args!("for {target} in {items}|_items {filter} {recursive}");
                self.tag(each.span(), head);
                self.body(&each.body);
                if !each.else_body.is_empty() {
                    self.tag(each.span(), "else");
                    self.body(&each.else_body);
                }
                self.tag(each.span(), "endfor");
            }
            Stmt::WithBlock(with) => {
                let (targets, values): (String, String) = with
                    .assignments
                    .iter()
                    .map(|(name, value)| (target(name) + ",", self.expression(value) + ","))
                    .unzip();
                self.tag(with.span(), format_args!("with ({targets}) = [{values}]"));
                self.body(&with.body);
                self.tag(with.span(), "endwith");
            }
            Stmt::Set(set) => {
                let (target, mut value) = (target(&set.target), self.expression(&set.expr));
                // Nothing would ever use the failure of `set _ = list.append(…)`.
                if target == "_" {
                    value += "|_sound";
                }
                self.tag(set.span(), format_args!("set {target} = {value}"));
            }
            Stmt::SetBlock(set) => {
                self.captured(set.span(), &set.body);
                let target = target(&set.target);
                let value = self.expression_or(&set.filter, "_close()");
                self.tag(set.span(), format_args!("set {target} = {value}"));
            }
            Stmt::FilterBlock(block) => {
                self.captured(block.span(), &block.body);
                let value = self.expression(&block.filter);
                self.emit(block.span(), &value);
            }
            // Ansible joins a template's output itself, and escapes nothing.
            Stmt::AutoEscape(block) => self.body(&block.body),
            Stmt::Block(block) => {
                self.tag(block.span(), format_args!("block {}", block.name));
                self.enclosed(block.span(), &block.body, "endblock");
            }
            Stmt::Extends(extends) => {
                let name = self.expression(&extends.name);
                let tag = format_args!("extends {name}|_locate(false)");
                self.tag(extends.span(), tag);
                self.muted = true;
            }
            Stmt::Include(include) => {
                let name = self.expression(&include.name);
                let tag = format_args!("include {name}|_locate({})", include.ignore_missing);
                self.tag(include.span(), tag);
            }
            Stmt::Import(import) => {
                let rest = format!("as {}", target(&import.name));
                self.import(import.span(), &import.expr, "import", &rest);
            }
            Stmt::FromImport(import) => {
                let names = import.names.iter().map(|(name, alias)| {
                    let alias = alias.as_ref().unwrap_or(name);
                    format!("{} as {}", target(name), target(alias))
                });
                let rest = format!("import {}", itertools::join(names, ", "));
                self.import(import.span(), &import.expr, "from", &rest);
            }
            Stmt::Macro(definition) => {
                let head = |parameters| format!("macro {}({parameters})", definition.name);
                self.definition(definition.span(), definition, head, "endmacro");
            }
            Stmt::CallBlock(block) => {
                let arguments = self.callee_and_arguments(&block.call);
                let head = |parameters| format!("call({parameters}) _call_block({arguments})");
                self.definition(block.span(), &block.macro_decl, head, "endcall");
            }
            Stmt::Do(statement) => {
                let arguments = self.callee_and_arguments(&statement.call);
                let tag = format_args!("set _done = _call({arguments})|_sound");
                self.tag(statement.span(), tag);
            }
            Stmt::Continue(statement) => self.tag(statement.span(), "continue"),
            Stmt::Break(statement) => self.tag(statement.span(), "break"),
        }
    }

    /// In Jinja2, `trim_blocks` spares the line break after `{% raw %}`.
    fn follows_raw_tag(&self, offset: usize) -> bool {
        let open = self.options.block_start_string.as_deref().unwrap_or("{%");
        let close = self.options.block_end_string.as_deref().unwrap_or("%}");
        let tag = self.text[..offset]
            .strip_suffix('\n')
            .and_then(|text| text.strip_suffix(close));
        tag.and_then(|tag| tag.trim_end().strip_suffix("raw"))
            .is_some_and(|tag| tag.trim_end().trim_end_matches(['-', '+']).ends_with(open))
    }

    fn import(&mut self, span: Span, name: &Expr<'a>, verb: &str, rest: &str) {
        let name = self.expression(name);
        self.tag(span, "set _captured = _open()");
        self.tag(span, format_args!("{verb} {name}|_locate(false) {rest}"));
        self.tag(span, "set _captured = _close()");
    }
}

/// What is assigned to.
fn target(expression: &Expr) -> String {
    match expression {
        Expr::Var(variable) => variable.id.into(),
        Expr::GetAttr(attribute) => format!("{}.{}", target(&attribute.expr), attribute.name),
        Expr::List(list) => {
            let targets: String = list.items.iter().map(|item| target(item) + ",").collect();
            format!("({targets})")
        }
        _ => "_".into(),
    }
}
