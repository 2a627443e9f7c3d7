//! Parses a JMESPath query.

use std::sync::LazyLock;

use regex::Regex;

use kspray_data::error::Attempt;
use kspray_data::{Result, Value, bail, json};

const MOST_TOKENS: usize = 1000;

pub enum Node {
    Current,
    Literal(Value),
    Field(String),
    Index(i64),
    Slice([Option<i64>; 3]),
    /// The second, on the result of the first.
    Chain(Box<Node>, Box<Node>),
    /// The second, on each item of the list that the first gives.
    Project(Box<Node>, Box<Node>),
    Values,
    Flatten,
    Filter(Box<Node>),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
    Not(Box<Node>),
    /// `||`, `&&` or a comparison.
    Binary(&'static str, Box<Node>, Box<Node>),
    Call(String, Vec<Node>),
    /// `&expression`, which a function evaluates.
    Reference(Box<Node>),
}

/// How tightly each token binds what is to its left.
const BINDING: [(&str, u8); 13] = [
    ("|", 1),
    ("||", 2),
    ("&&", 3),
    ("==", 5),
    ("!=", 5),
    ("<", 5),
    ("<=", 5),
    (">", 5),
    (">=", 5),
    ("[]", FLATTEN),
    ("[?", FILTER),
    (".", DOT),
    ("[", 55),
];
const FLATTEN: u8 = 9;
/// A token that binds less tightly ends a projection.
const PROJECTED: u8 = 10;
const WILDCARD: u8 = 20;
const FILTER: u8 = 21;
const DOT: u8 = 40;
const NOT: u8 = 45;

pub fn parse(query: &str) -> Result<Node> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)[A-Za-z_][A-Za-z0-9_]*|-?[0-9]+|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`|\[[\]?]|\|\||&&|[=!<>]=|\S"#)
            .expect("a valid pattern")
    });
    let mut tokens: Vec<&str> = TOKEN.find_iter(query).map(|token| token.as_str()).collect();
    if tokens.len() > MOST_TOKENS {
        bail!("the query has more than {MOST_TOKENS} names and operators");
    }
    tokens.reverse();
    let mut parser = Parser(tokens);
    let node = parser.expression(0)?;
    parser.expect("")?;
    Ok(node)
}

/// The tokens that are left, last first. The end of the query reads as an empty one.
struct Parser<'a>(Vec<&'a str>);

fn chain(first: Node, second: Node) -> Node {
    Node::Chain(first.into(), second.into())
}

fn unexpected<T>(token: &str) -> Result<T> {
    match token {
        "" => bail!("the query ends too early"),
        _ => bail!("unexpected `{token}` in the query"),
    }
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '"')
}

fn name(token: &str) -> Result<String> {
    match token {
        _ if token.starts_with('"') => serde_json::from_str(token).or_else(|_| unexpected(token)),
        _ if is_name(token) => Ok(token.into()),
        _ => unexpected(token),
    }
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.0.last().copied().unwrap_or_default()
    }

    fn next(&mut self) -> &'a str {
        self.0.pop().unwrap_or_default()
    }

    fn takes(&mut self, wanted: &str) -> bool {
        self.0.pop_if(|token| *token == wanted).is_some()
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        match self.next() {
            token if token == wanted => Ok(()),
            token => unexpected(token),
        }
    }

    fn operator(&self, above: u8) -> Option<(&'static str, u8)> {
        BINDING
            .into_iter()
            .find(|(token, binding)| *token == self.peek() && *binding > above)
    }

    fn expression(&mut self, above: u8) -> Result<Node> {
        let mut left = self.start()?;
        while let Some((token, binding)) = self.operator(above) {
            self.next();
            left = match token {
                "|" => chain(left, self.expression(binding)?),
                "." if self.takes("*") => self.projection(chain(left, Node::Values), DOT)?,
                "." => chain(left, self.after_dot(DOT)?),
                "[" | "[]" | "[?" => self.bracket(token, left)?,
                _ => Node::Binary(token, left.into(), self.expression(binding)?.into()),
            };
        }
        Ok(left)
    }

    fn start(&mut self) -> Result<Node> {
        let token = self.next();
        let inner = |quote: char| {
            let text = token.strip_prefix(quote)?.strip_suffix(quote)?;
            Some(text.replace(&format!("\\{quote}"), &quote.to_string()))
        };
        Ok(match token {
            "@" => Node::Current,
            "*" => self.projection(Node::Values, WILDCARD)?,
            "!" => Node::Not(self.expression(NOT)?.into()),
            "&" => Node::Reference(self.expression(0)?.into()),
            "(" => {
                let inside = self.expression(0)?;
                self.expect(")")?;
                inside
            }
            "{" => Node::Map(self.separated("}", |parser| {
                let key = name(parser.next())?;
                parser.expect(":")?;
                Ok((key, parser.expression(0)?))
            })?),
            "[" if !self.is_subscript() => self.list()?,
            "[" | "[]" | "[?" => self.bracket(token, Node::Current)?,
            _ if let Some(text) = inner('\'') => Node::Literal(text.into()),
            // Text without its quotes is an older spelling that playbooks still use.
            _ if let Some(text) = inner('`') => Node::Literal(
                json::parse(&text)
                    .or_else(|_| json::parse(&format!("\"{}\"", text.trim_start())))?,
            ),
            _ if is_name(token) && self.takes("(") => {
                let arguments = if self.takes(")") {
                    Vec::new()
                } else {
                    self.separated(")", |parser| parser.expression(0))?
                };
                Node::Call(token.into(), arguments)
            }
            _ => Node::Field(name(token)?),
        })
    }

    fn is_subscript(&self) -> bool {
        self.peek() == ":" || self.peek().parse::<i64>().is_ok() || self.0.ends_with(&["]", "*"])
    }

    fn separated<T>(
        &mut self,
        close: &str,
        mut each: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = vec![each(self)?];
        while self.takes(",") {
            all.push(each(self)?);
        }
        self.expect(close)?;
        Ok(all)
    }

    fn list(&mut self) -> Result<Node> {
        self.separated("]", |parser| parser.expression(0))
            .map(Node::List)
    }

    fn bracket(&mut self, open: &str, left: Node) -> Result<Node> {
        if open == "[]" {
            return self.projection(chain(left, Node::Flatten), FLATTEN);
        }
        if open == "[?" {
            let filter = Node::Filter(self.expression(0)?.into());
            self.expect("]")?;
            return self.projection(chain(left, filter), FILTER);
        }
        if self.takes("*") {
            self.expect("]")?;
            return self.projection(left, WILDCARD);
        }
        let (mut bounds, mut colons) = ([None; 3], 0);
        loop {
            match self.next() {
                "]" => break,
                ":" if colons < 2 => colons += 1,
                token
                    if bounds[colons].is_none()
                        && let Ok(number) = token.parse() =>
                {
                    bounds[colons] = Some(number)
                }
                token => return unexpected(token),
            }
        }
        if colons > 0 {
            return self.projection(chain(left, Node::Slice(bounds)), WILDCARD);
        }
        let index = bounds[0].attempt(|| "an index is missing in the query")?;
        Ok(chain(left, Node::Index(index)))
    }

    fn projection(&mut self, items: Node, binding: u8) -> Result<Node> {
        let each = match self.operator(PROJECTED) {
            None => Node::Current,
            Some(_) if self.takes(".") => self.after_dot(binding)?,
            Some(_) => self.expression(binding)?,
        };
        Ok(Node::Project(items.into(), each.into()))
    }

    fn after_dot(&mut self, binding: u8) -> Result<Node> {
        match self.peek() {
            "[" if self.takes("[") => self.list(),
            "{" => self.start(),
            token if token == "*" || is_name(token) => self.expression(binding),
            token => unexpected(token),
        }
    }
}
