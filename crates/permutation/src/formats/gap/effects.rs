//! What a statement could change if GAP ran it, found from its tokens alone.
//!
//! Integers, permutations and groups are immutable, so only an assignment changes such a variable.
//! A list can also be changed in place, through its own name or through an alias. Reporting too
//! many effects only makes Strata refuse a file; missing one could give the wrong group.

use indexmap::{IndexMap, IndexSet};

use super::lexer::{Kind, Token, skip_nested, text_at};
use super::library::{self, Access, DYNAMIC};
use super::variables::{Unknown, Variables};

/// How a statement uses a list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Use {
    /// If false, the statement only makes an alias through which the list may be changed later.
    pub mutates: bool,
    /// True if only the elements are exposed, which is harmless unless they are lists too.
    pub elements_only: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Effects {
    /// The global variables that are assigned, and what they may then hold.
    pub assigned: IndexMap<String, Unknown>,
    pub uses: IndexSet<(String, Use)>,
    /// True if a local variable is changed in place. It may be an alias of a global list.
    pub mutates_local: bool,
    /// True if the statement runs source text that Strata cannot see.
    pub is_dynamic: bool,
    /// True if the statement may call a function that the file defines or reads in.
    pub may_call_own_function: bool,
}

/// A construct that encloses a token.
enum Scope<'a> {
    Brackets,
    Call(Access),
    /// A function body, with its parameters and local variables.
    Function(IndexSet<&'a str>),
}

impl Effects {
    pub fn of(tokens: &[Token], variables: &Variables) -> Self {
        let mut effects = Self::default();
        let mut scopes = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            match &*token.text {
                "function" => scopes.push(Scope::Function(local_names(&tokens[index..]))),
                "(" => scopes.push(bracket_scope(&tokens[..index], variables)),
                "[" | "{" => scopes.push(Scope::Brackets),
                ")" | "]" | "}" | "end" => drop(scopes.pop()),
                _ if token.kind == Kind::Name => effects.visit(tokens, index, &scopes, variables),
                _ => {}
            }
        }
        // The body of `x -> …` has no closing token, so `x` was taken for a global variable above.
        let parameters = arrow_parameters(tokens);
        effects.mutates_local |=
            effects.uses.iter().any(|(name, usage)| usage.mutates && parameters.contains(&**name));
        effects
    }

    pub fn add(&mut self, other: &Self) {
        for (name, &kind) in &other.assigned {
            self.assign(name, kind);
        }
        self.uses.extend(other.uses.iter().cloned());
        self.mutates_local |= other.mutates_local;
        self.is_dynamic |= other.is_dynamic;
    }

    fn assign(&mut self, name: &str, kind: Unknown) {
        let known = self.assigned.entry(name.into()).or_insert(kind);
        if kind == Unknown::Group {
            *known = kind;
        }
    }

    /// Records what happens to the name at `index`.
    fn visit(&mut self, tokens: &[Token], index: usize, scopes: &[Scope], variables: &Variables) {
        let name = text_at(tokens, index);
        let before = text_at(tokens, index.wrapping_sub(1));
        let after = text_at(tokens, index + 1);
        let in_brackets = matches!(scopes.last(), Some(Scope::Brackets | Scope::Call(_)));
        let is_record_field = before == "." || after == ":=" && in_brackets;
        if is_record_field || after == "->" {
            return;
        }
        let is_local =
            scopes.iter().any(|scope| matches!(scope, Scope::Function(own) if own.contains(name)));
        let is_unbound = before == "(" && text_at(tokens, index.wrapping_sub(2)) == "Unbind";
        if after == ":=" || before == "for" || is_unbound && after == ")" {
            if !is_local {
                let is_group = variables.is_group_constructor(text_at(tokens, index + 2));
                self.assign(name, if is_group { Unknown::Group } else { Unknown::Anything });
            }
            return;
        }

        self.is_dynamic |= DYNAMIC.contains(&name);
        self.may_call_own_function |= match variables.get(name) {
            Some(variable) => variable.value().is_err() && !variable.is_unknown(Unknown::Scalar),
            None => !is_local && library::access(name) == Access::Mutating,
        };
        // Within a function, an undefined name may be that of a function that is defined later.
        let in_function = scopes.iter().any(|scope| matches!(scope, Scope::Function(_)));
        let is_library_function = variables.get(name).is_none()
            && (!in_function || library::access(name) != Access::Mutating);
        if after == "(" && !is_local && is_library_function {
            return;
        }
        let Some(usage) = use_at(tokens, index, scopes) else { return };
        if is_local {
            self.mutates_local |= usage.mutates;
        } else {
            self.uses.insert((name.into(), usage));
        }
    }
}

/// How the name at `index` is used, unless it is only read.
fn use_at(tokens: &[Token], index: usize, scopes: &[Scope]) -> Option<Use> {
    let mut end = index + 1;
    loop {
        end = match text_at(tokens, end) {
            "[" | "{" => skip_nested(tokens, end),
            "." if text_at(tokens, end + 1) == "(" => skip_nested(tokens, end + 1),
            "." => end + 2,
            "!" => end + 1,
            _ => break,
        };
    }
    let is_unbound = text_at(tokens, index.wrapping_sub(2)) == "Unbind";
    if text_at(tokens, end) == ":=" || is_unbound {
        return Some(Use { mutates: true, elements_only: false });
    }
    let elements_only = end > index + 1 || text_at(tokens, index.wrapping_sub(1)) == "in";
    let is_direct_argument = matches!(scopes.last(), Some(Scope::Call(_)))
        && text_at(tokens, index.wrapping_sub(1)) != "->";
    match scopes.iter().rfind(|scope| !matches!(scope, Scope::Brackets)) {
        Some(Scope::Call(Access::ReadOnly)) => None,
        Some(Scope::Call(Access::Elementwise)) => {
            Some(Use { mutates: true, elements_only: elements_only || is_direct_argument })
        }
        Some(Scope::Call(Access::Mutating)) => Some(Use { mutates: true, elements_only }),
        _ => Some(Use { mutates: false, elements_only }),
    }
}

/// The scope that a `(` opens after the tokens `before`.
fn bracket_scope<'a>(before: &[Token], variables: &Variables) -> Scope<'a> {
    let Some(last) = before.last() else { return Scope::Brackets };
    if last.kind != Kind::Name {
        let calls_result = [")", "]"].contains(&&*last.text);
        return if calls_result { Scope::Call(Access::Mutating) } else { Scope::Brackets };
    }
    match variables.get(&last.text) {
        None if last.text == "rec" => Scope::Brackets,
        // The arguments become aliases. The effects of the body say whether it changes them.
        Some(variable) if variable.is_unknown(Unknown::Function) => Scope::Brackets,
        Some(_) => Scope::Call(Access::Mutating),
        None => Scope::Call(library::access(&last.text)),
    }
}

/// The parameters and local variables of the function with which `tokens` begin.
fn local_names<'a>(tokens: &'a [Token]) -> IndexSet<&'a str> {
    let mut end = skip_nested(tokens, 1);
    if text_at(tokens, end) == "local" {
        end += tokens[end..].iter().take_while(|token| token.text != ";").count();
    }
    tokens[..end]
        .iter()
        .filter(|token| token.kind == Kind::Name)
        .map(|token| &*token.text)
        .collect()
}

/// The parameters of all functions `x -> …` and `{x, y} -> …`.
fn arrow_parameters<'a>(tokens: &'a [Token]) -> IndexSet<&'a str> {
    let mut names = IndexSet::new();
    for arrow in (0..tokens.len()).filter(|&index| tokens[index].text == "->") {
        let before = tokens[..arrow].iter().rev();
        let parameters = before
            .take_while(|token| token.kind == Kind::Name || token.text == "," || token.text == "}");
        let most = if text_at(tokens, arrow.wrapping_sub(1)) == "}" { usize::MAX } else { 1 };
        names.extend(parameters.take(most).map(|token| &*token.text));
    }
    names
}
