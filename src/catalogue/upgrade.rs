//! Restates the definitions that runs of formats 1 and 2 hold, where the same words now mean
//! another puzzle. Every other definition stays as it is, so that the same command finds its run.

use strata_kit::{Definition, Encoding};

pub fn upgrade(definition: &mut Definition) {
    let name = definition.name.to_lowercase();
    if definition.from_library {
        return;
    }
    if name == "crystal" || name.ends_with(".crystal") {
        if definition.symmetry {
            definition.encoding = Encoding::Transposes;
        }
    } else {
        strata_permutation::upgrade(definition);
    }
}
