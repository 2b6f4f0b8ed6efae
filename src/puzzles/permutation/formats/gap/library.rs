//! The functions of GAP's library: those that Strata evaluates, and what the others may change.

use super::value::{Permutation, Value};

pub const GROUP_CONSTRUCTORS: &[&str] = &["Group", "GroupWithGenerators", "GroupByGenerators"];

/// Functions that print or measure their argument. Their result is no permutation, list or group.
#[rustfmt::skip]
pub const OBSERVERS: &[&str] = &[
    "Size", "Order", "Length", "Print", "PrintTo", "AppendTo", "Display", "View", "String",
    "StructureDescription", "NrMovedPoints", "LargestMovedPoint", "SignPerm", "Runtime",
];

/// Further functions that neither change a list nor return one that shares memory with it.
#[rustfmt::skip]
const READ_ONLY: &[&str] = &[
    "Subgroup", "ClosureGroup", "Stabilizer", "Orbit", "Orbits", "OrbitLength", "OrbitLengths",
    "Action", "Blocks", "MovedPoints", "IsTransitive", "IsPrimitive", "CayleyGraph", "PermList",
    "CycleFromList", "Position", "IsBound", "IsEmpty", "StructuralCopy", "Immutable",
    "CycleStructurePerm", "Cycles", "CycleLengths", "ListPerm", "OnSets", "OnTuples", "IsSubset",
];

/// Functions that leave a list as it is, but return its elements or pass them to a function.
#[rustfmt::skip]
const ELEMENTWISE: &[&str] = &[
    "List", "Filtered", "ForAll", "ForAny", "First", "Number", "Set", "Concatenation", "Reversed",
    "ShallowCopy", "Product", "Sum", "Random", "Union", "Difference", "Combinations", "Tuples",
];

/// Functions that run other source text, or reach variables by name.
#[rustfmt::skip]
pub const DYNAMIC: &[&str] = &[
    "Read", "Reread", "READ", "ReadAsFunction", "ReadPackage", "Test", "EvalString", "BindGlobal",
    "BIND_GLOBAL", "BindConstant", "UnbindGlobal", "ValueGlobal", "InstallValue", "ASS_GVAR",
    "UNB_GVAR", "VAL_GVAR", "AssignGeneratorVariables", "HideGlobalVariables",
];

/// What a library function may do to a list that is its argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    Elementwise,
    Mutating,
}

/// A function that is not listed here is assumed to change its arguments.
pub fn access(function: &str) -> Access {
    if [GROUP_CONSTRUCTORS, OBSERVERS, READ_ONLY].iter().any(|list| list.contains(&function)) {
        Access::ReadOnly
    } else if ELEMENTWISE.contains(&function) {
        Access::Elementwise
    } else {
        Access::Mutating
    }
}

pub fn call(function: &str, arguments: &[Value]) -> Result<Value, String> {
    use Value::{Group, Integer, List, Permutation as Perm};
    if GROUP_CONSTRUCTORS.contains(&function) {
        // A list of generators may be followed by the identity.
        let generators = match arguments {
            [List(generators)] | [List(generators), Perm(..)] => generators,
            generators => generators,
        };
        return Ok(Group(generators.to_vec()));
    }
    Ok(match (function, arguments) {
        ("PermList", [List(images)]) => Permutation::from_images(images)?.into(),
        ("CycleFromList", [List(cycle)]) => {
            Permutation::from_cycles(std::slice::from_ref(cycle))?.into()
        }
        ("Inverse", [Perm(a, _)]) => a.power(-1).into(),
        ("Comm", [Perm(a, _), Perm(b, _)]) => b.then(a).power(-1).then(a).then(b).into(),
        ("LeftQuotient", [Perm(a, _), Perm(b, _)]) => a.power(-1).then(b).into(),
        ("Product", [List(factors)]) => match factors.split_first() {
            Some((first, others)) => {
                others.iter().try_fold(first.clone(), |product, next| product.combine("*", next))?
            }
            None => Integer(1),
        },
        ("GeneratorsOfGroup", [Group(items)]) | ("ShallowCopy" | "List", [List(items)]) => {
            List(items.clone())
        }
        ("Reversed", [List(items)]) => List(items.iter().rev().cloned().collect()),
        ("Length" | "Size", [List(items)]) => Integer(items.len() as i64),
        ("Concatenation", [List(lists)]) => concatenation(lists)?,
        ("Concatenation", lists) => concatenation(lists)?,
        _ => {
            let types: Vec<_> = arguments.iter().take(4).map(Value::type_name).collect();
            return Err(format!("Strata does not evaluate {function}({})", types.join(", ")));
        }
    })
}

fn concatenation(lists: &[Value]) -> Result<Value, String> {
    let mut all = Vec::new();
    for list in lists {
        let Value::List(items) = list else {
            return Err(format!("Concatenation takes lists, not {}", list.type_name()));
        };
        all.extend_from_slice(items);
    }
    Ok(Value::List(all))
}
