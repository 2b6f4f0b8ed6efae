//! The functions of GAP's library: those that Strata evaluates, and what the others may change.

use strata_core::group::{self, StabiliserChain};

use super::value::{Permutation, Value};

pub const GROUP_CONSTRUCTORS: &[&str] = &["Group", "GroupWithGenerators", "GroupByGenerators"];

/// Functions that give the group of their second argument, and those that add it to their first.
pub const SUBGROUP_CONSTRUCTORS: &[&str] = &["Subgroup", "SubgroupNC"];
const CLOSURES: &[&str] = &["ClosureGroup", "ClosureSubgroup", "ClosureSubgroupNC"];

/// True if `function` makes a group of the generators of another and of those that it is given.
pub fn extends_or_restricts(function: &str) -> bool {
    SUBGROUP_CONSTRUCTORS.contains(&function) || CLOSURES.contains(&function)
}

/// Further functions whose result is a group, beside those with `Group` or `Subgroup` at the end of
/// their names.
#[rustfmt::skip]
const GROUP_FUNCTIONS: &[&str] = &[
    "Stabilizer", "Stabiliser", "Centralizer", "Centraliser", "Normalizer", "Normaliser", "Centre",
    "Center", "Core", "NormalClosure", "Socle", "Kernel", "Action", "DirectProduct", "WreathProduct",
    "SemidirectProduct", "SubgroupByProperty", "PCore", "PSL", "PGL", "SL", "GL", "AsGroup",
];

/// Functions whose result is a group if one of their arguments is.
const GROUP_OPERATIONS: &[&str] = &["Intersection", "Image", "PreImage"];

/// True if the result of `function` is a group, or may be one.
pub fn gives_group(function: &str) -> bool {
    let is_named_so =
        ["Group", "Subgroup", "GroupNC", "SubgroupNC"].iter().any(|end| function.ends_with(end))
            && !function.starts_with("Is")
            && !function.contains("Of")
            && !function.starts_with("Id");
    is_named_so || GROUP_FUNCTIONS.contains(&function) || GROUP_OPERATIONS.contains(&function)
}

/// The generators of a `group`, and those of the `added` ones that are not in it.
fn closure(group: &[Value], added: &[Value]) -> Result<Value, String> {
    let images = |value: &Value| match value {
        Value::Permutation(permutation, _) => Ok(permutation.0.to_vec()),
        other => Err(format!("a generator is {}, not a permutation", other.type_name())),
    };
    let mut all: Vec<Vec<u16>> = group.iter().chain(added).map(images).collect::<Result<_, _>>()?;
    let degree = all.iter().map(Vec::len).max().unwrap_or(0);
    all.iter_mut().for_each(|images| images.extend(images.len() as u16..degree as u16));
    let all: Vec<group::Permutation> = all.into_iter().map(Into::into).collect();
    let points = Vec::from_iter(0..degree as u16);
    let chain = StabiliserChain::new(degree, &all[..group.len()], &points, None)
        .ok_or("the group is too large to tell whether it holds the new generators")?;
    let is_new =
        |(_, images): &(&Value, &group::Permutation)| chain.sift_base_image(images).is_err();
    let new = added.iter().zip(&all[group.len()..]).filter(is_new).map(|(value, _)| value);
    Ok(Value::Group(group.iter().chain(new).cloned().collect()))
}

/// Functions that print or measure their argument. Their result is no permutation, list or group.
#[rustfmt::skip]
pub const OBSERVERS: &[&str] = &[
    "Size", "Order", "Length", "Print", "PrintTo", "AppendTo", "Display", "View", "String",
    "StructureDescription", "NrMovedPoints", "LargestMovedPoint", "SignPerm", "Runtime",
];

/// Further functions that neither change a list nor return one that shares memory with it.
#[rustfmt::skip]
const READ_ONLY: &[&str] = &[
    "Stabilizer", "Orbit", "Orbits", "OrbitLength", "OrbitLengths",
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
    if [GROUP_CONSTRUCTORS, SUBGROUP_CONSTRUCTORS, CLOSURES, OBSERVERS, READ_ONLY]
        .iter()
        .any(|list| list.contains(&function))
    {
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
        (_, [Group(group), List(added) | Group(added)]) if CLOSURES.contains(&function) => {
            closure(group, added)?
        }
        (_, [Group(group), Perm(..)]) if CLOSURES.contains(&function) => {
            closure(group, &arguments[1..])?
        }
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
