//! Respells what Jinja2's grammar allows and minijinja's does not.

use minijinja::machinery::{Span, Token};

use kspray_data::{Error, Result};

/// The parser builds a chain such as `a + b + c` without a limit, and everything after it recurses.
const MOST_OPERATORS_IN_A_TAG: usize = 2000;

/// The bytes to replace, and what with. No edit changes a line's number.
pub type Edit = (std::ops::Range<u32>, &'static str);

pub fn edits(tokens: &[(Token, Span)], is_expression: bool) -> Result<Vec<Edit>> {
    let mut edits = bare_tuples(tokens, is_expression)?;
    for (index, (token, span)) in tokens.iter().enumerate() {
        let before = index.checked_sub(1).map(|index| &tokens[index].0);
        let is_needless = match token {
            Token::Colon => matches!(tokens.get(index + 1), Some((Token::BlockEnd, _))),
            Token::Plus => !before.is_some_and(ends_a_value),
            _ => false,
        };
        edits.extend(is_needless.then_some((span.start_offset..span.end_offset, " ")));
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    Ok(edits)
}

fn ends_a_value(token: &Token) -> bool {
    match token {
        Token::Ident(word) => !["if", "elif", "else", "and", "or", "not", "in"].contains(word),
        Token::Str(_) | Token::String(_) | Token::Int(_) | Token::Int128(_) | Token::Float(_) => {
            true
        }
        _ => matches!(
            token,
            Token::ParenClose | Token::BracketClose | Token::BraceClose
        ),
    }
}

/// Parentheses for `{{ a, b }}` and `for x in a, b`.
fn bare_tuples(tokens: &[(Token, Span)], is_expression: bool) -> Result<Vec<Edit>> {
    let mut tuples = Vec::new();
    let (mut start, mut has_comma, mut in_for) = (is_expression.then_some(0), false, false);
    let (mut depth, mut operators) = (0, 0);
    for (token, span) in tokens {
        match token {
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => {
                (depth, operators) = (depth + 1, operators + usize::from(depth == 0))
            }
            Token::ParenClose | Token::BracketClose | Token::BraceClose => depth -= 1,
            Token::Comma => has_comma |= depth == 0,
            Token::VariableStart => {
                (start, has_comma, operators) = (Some(span.end_offset), false, 0)
            }
            Token::BlockStart => (in_for, operators) = (false, 0),
            Token::Ident("for") if operators == 0 => in_for = true,
            Token::Ident("in") if in_for && start.is_none() => {
                (start, has_comma) = (Some(span.end_offset), false)
            }
            Token::Ident("if" | "recursive") if !in_for || depth > 0 => operators += 1,
            Token::Ident("if" | "recursive") | Token::VariableEnd | Token::BlockEnd => {
                if let Some(start) = start.take()
                    && has_comma
                {
                    tuples.push((start, span.start_offset));
                }
                in_for = false;
            }
            Token::Str(_)
            | Token::String(_)
            | Token::Int(_)
            | Token::Colon
            | Token::TemplateData(_) => {}
            _ => operators += 1,
        }
        if operators > MOST_OPERATORS_IN_A_TAG {
            return Err(Error::parse(format!(
                "an expression has more than {MOST_OPERATORS_IN_A_TAG} names and operators"
            )));
        }
    }
    if is_expression && has_comma {
        tuples.extend(start.zip(tokens.last().map(|(_, last)| last.end_offset)));
    }
    let parentheses = |(start, end)| [(start..start, "("), (end..end, ")")];
    Ok(tuples.into_iter().flat_map(parentheses).collect())
}
