//! Rewrites an expression into calls of the runtime's filters, whose names start with `_`.

use itertools::Itertools;
use minijinja::machinery::Span;
use minijinja::machinery::ast::{BinOpKind, Call, CallArg, CompareOpKind, Expr, UnaryOpKind};

use super::Form;
use super::statements::Writer;
use crate::filters;
use kspray_data::{Error, python};
use kspray_python::Kind;

pub fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', r"\\")
            .replace('"', "\\\"")
            .replace('\n', r"\n")
            .replace('\r', r"\r")
    )
}

impl<'a> Writer<'a> {
    /// The result can be followed by `|filter`.
    pub(super) fn expression(&mut self, expression: &Expr<'a>) -> String {
        match expression {
            Expr::Var(variable) => {
                if matches!(variable.id, "varargs" | "kwargs") {
                    self.catch_alls.push(variable.id);
                }
                variable.id.into()
            }
            Expr::Const(constant) if constant.value.as_str().is_some() => {
                self.string(constant.span(), self.form == Form::Condition)
            }
            Expr::Const(constant) if constant.value.is_none() => "none".into(),
            Expr::Const(constant) => self.source(constant.span()).into(),
            Expr::GetAttr(get) => {
                let owner = self.expression(&get.expr);
                format!("{owner}|_attribute({})", quoted(get.name))
            }
            Expr::GetItem(get) => {
                // The parser gives `a.0` no constant of its own to read from the source.
                let key = match &get.subscript_expr {
                    Expr::Const(index) if index.value.is_integer() => index.value.to_string(),
                    key => self.expression(key),
                };
                format!("{}|_entry({key})", self.expression(&get.expr))
            }
            Expr::Slice(slice) => {
                let [start, stop, step] = [&slice.start, &slice.stop, &slice.step]
                    .map(|bound| self.expression_or(bound, "none"));
                let owner = self.expression(&slice.expr);
                format!("{owner}|_slice({start}, {stop}, {step})")
            }
            Expr::UnaryOp(unary) => match unary.op {
                UnaryOpKind::Not => format!("(not {}|_truth)", self.expression(&unary.expr)),
                UnaryOpKind::Neg => format!("{}|_negate", self.expression(&unary.expr)),
            },
            Expr::BinOp(binary) => {
                let left = self.expression(&binary.left);
                let right = self.expression(&binary.right);
                match binary.op {
                    BinOpKind::ScAnd => format!("({left}|_defined and {right})"),
                    BinOpKind::ScOr => format!("({left}|_defined or {right})"),
                    operator => format!("{left}|_{}({right})", operator_name(operator)),
                }
            }
            Expr::Compare(chain) => {
                let operands =
                    std::iter::once(&chain.expr).chain(chain.ops.iter().map(|link| &link.expr));
                let operands = operands.map(|it| self.expression(it)).collect_vec();
                let links = chain.ops.iter().zip(operands.windows(2));
                let mut links = links.map(|(link, pair)| comparison(link.op, &pair[0], &pair[1]));
                format!("({})", links.join(" and "))
            }
            Expr::IfExpr(choice) => {
                let otherwise = self.expression_or(&choice.false_expr, "_blank()");
                let then = self.expression(&choice.true_expr);
                let test = self.expression(&choice.test_expr);
                format!("({then} if {test}|_truth else {otherwise})")
            }
            Expr::Filter(filter) => {
                let name = filter.name.split_whitespace().join("");
                let input = self.expression_or(&filter.expr, "_close()");
                let arguments = self.arguments(&filter.args, false);
                self.note_named_filter_or_test(&name, &filter.args);
                self.uses(Kind::Filter, &name, filter.span());
                if filters::ALL.contains_key(&name) {
                    format!("{input}|{name}({arguments})")
                } else {
                    format!("{input}|_foreign({}, {arguments})", quoted(&name))
                }
            }
            Expr::Test(test) => {
                let name = test.name.split_whitespace().join("");
                let input = self.expression(&test.expr);
                let arguments = self.arguments(&test.args, false);
                self.uses(Kind::Test, &name, test.span());
                format!("{input}|_is({}, {arguments})", quoted(&name))
            }
            Expr::Call(call) => match &call.expr {
                Expr::Var(callee) if callee.id == "super" => "_close(_open(), super())".into(),
                Expr::Var(callee) if callee.id == "loop" => format!(
                    "_close(_open(), loop({}|_items))",
                    self.arguments(&call.args, false)
                ),
                Expr::GetAttr(block) if matches!(&block.expr, Expr::Var(owner) if owner.id == "self") =>
                {
                    format!("_close(_open(), self.{}())", block.name)
                }
                _ => format!("_call({})", self.callee_and_arguments(call)),
            },
            Expr::List(list) => format!("[{}]|_list", self.all(&list.items)),
            Expr::Tuple(tuple) => format!("[{}]|_tuple", self.all(&tuple.items)),
            Expr::Map(map) => format!(
                "[{}]|_dict",
                self.all(map.keys.iter().interleave(&map.values))
            ),
        }
    }

    pub(super) fn expression_or(&mut self, given: &Option<Expr<'a>>, default: &str) -> String {
        given
            .as_ref()
            .map_or(default.into(), |it| self.expression(it))
    }

    fn all<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr<'a>>) -> String
    where
        'a: 'e,
    {
        expressions
            .into_iter()
            .map(|expression| self.expression(expression))
            .join(", ")
    }

    /// An expression that fails with `error` if it is reached.
    pub(super) fn refuse(&mut self, span: Span, error: Error) -> String {
        self.refusals.push((error, self.origin(span)));
        format!("_refuse({})", self.refusals.len() - 1)
    }

    fn uses(&mut self, kind: Kind, name: &str, span: Span) {
        self.plugins.push((kind, name.into(), self.origin(span)));
    }

    /// Notes the name in `map('name')` or `select('name')`, so that it can be checked before the template runs.
    fn note_named_filter_or_test(&mut self, filter: &str, arguments: &[CallArg<'a>]) {
        let filter = filter.trim_start_matches("ansible.builtin.");
        if let Some((name, span)) =
            constant_text(arguments.get(usize::from(filter.ends_with("attr"))))
        {
            match filter {
                "map" => self.uses(Kind::Filter, name, span),
                "select" | "reject" | "selectattr" | "rejectattr" => {
                    self.uses(Kind::Test, name, span)
                }
                _ => {}
            }
        }
    }

    pub(super) fn callee_and_arguments(&mut self, call: &Call<'a>) -> String {
        let is_lookup = matches!(&call.expr, Expr::Var(callee) if matches!(callee.id, "lookup" | "query" | "q"));
        if is_lookup && let Some((name, span)) = constant_text(call.args.first()) {
            self.uses(Kind::Lookup, name, span);
        }
        let callee = match &call.expr {
            Expr::GetAttr(method) => {
                let owner = self.expression(&method.expr);
                format!("{owner}|_method({})", quoted(method.name))
            }
            callee => self.expression(callee),
        };
        match self.arguments(&call.args, is_lookup) {
            arguments if arguments.is_empty() => callee,
            arguments => format!("{callee}, {arguments}"),
        }
    }

    /// Strings given to a look-up may themselves hold templates.
    fn arguments(&mut self, arguments: &[CallArg<'a>], of_lookup: bool) -> String {
        let mut rewrite = |argument: &CallArg<'a>| match argument {
            CallArg::Pos(value) if of_lookup => self.term(value),
            CallArg::Pos(value) => self.expression(value),
            CallArg::Kwarg(name, value) => format!("{name}={}", self.expression(value)),
            CallArg::PosSplat(values) => format!("*{}|_items", self.expression(values)),
            CallArg::KwargSplat(values) => format!("**{}|_keywords", self.expression(values)),
        };
        arguments.iter().map(&mut rewrite).join(", ")
    }

    fn term(&mut self, term: &Expr<'a>) -> String {
        match term {
            Expr::Const(constant) if constant.value.as_str().is_some() => {
                self.string(constant.span(), true)
            }
            Expr::List(list) => format!(
                "[{}]|_list",
                list.items.iter().map(|term| self.term(term)).join(", ")
            ),
            _ => self.expression(term),
        }
    }

    fn source(&self, span: Span) -> &'a str {
        &self.text[span.start_offset as usize..span.end_offset as usize]
    }

    /// One or more adjacent string literals, read with Python's escapes.
    fn string(&mut self, span: Span, may_be_template: bool) -> String {
        let (mut text, mut rest) = (String::new(), self.source(span));
        while let Some(quote) = rest.chars().next() {
            let mut escaped = false;
            let closes = |c: char| {
                !std::mem::replace(&mut escaped, false) && {
                    escaped = c == '\\';
                    c == quote
                }
            };
            let (body, after) = rest[1..].split_once(closes).unwrap_or((&rest[1..], ""));
            if self.literal_backslashes {
                text += body;
            } else if let Some(body) = python::unescape(body) {
                text += &body;
            } else {
                let error = Error::parse("a string has an invalid `\\x` or `\\u` escape");
                return self.refuse(span, error);
            }
            rest = after.trim_start();
        }
        let is_template =
            may_be_template && (text.contains("{{") && text.contains("}}") || text.contains("{%"));
        quoted(&text) + if is_template { "|_render" } else { "" }
    }
}

fn constant_text<'e>(argument: Option<&'e CallArg>) -> Option<(&'e str, Span)> {
    match argument? {
        CallArg::Pos(Expr::Const(constant)) => Some((
            constant.value.as_str().filter(|text| !text.contains('{'))?,
            constant.span(),
        )),
        _ => None,
    }
}

fn operator_name(operator: BinOpKind) -> &'static str {
    match operator {
        BinOpKind::Eq => "eq",
        BinOpKind::Ne => "ne",
        BinOpKind::Lt => "lt",
        BinOpKind::Lte => "le",
        BinOpKind::Gt => "gt",
        BinOpKind::Gte => "ge",
        BinOpKind::In => "in",
        BinOpKind::Add => "add",
        BinOpKind::Sub => "subtract",
        BinOpKind::Mul => "multiply",
        BinOpKind::Div => "divide",
        BinOpKind::FloorDiv => "floor_divide",
        BinOpKind::Rem => "remainder",
        BinOpKind::Pow => "power",
        BinOpKind::Concat | BinOpKind::ScAnd | BinOpKind::ScOr => "concatenate",
    }
}

fn comparison(operator: CompareOpKind, left: &str, right: &str) -> String {
    let name = match operator {
        CompareOpKind::Eq => "eq",
        CompareOpKind::Ne => "ne",
        CompareOpKind::Lt => "lt",
        CompareOpKind::Lte => "le",
        CompareOpKind::Gt => "gt",
        CompareOpKind::Gte => "ge",
        CompareOpKind::In => "in",
        CompareOpKind::NotIn => return format!("not {left}|_in({right})"),
    };
    format!("{left}|_{name}({right})")
}
