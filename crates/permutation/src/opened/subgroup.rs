//! Reads the generators of `subgroup()`.

use strata_core::error::{Result, refuse};
use strata_core::group::Permutation;

use crate::model::cosets::Cosets;
use crate::model::{self, Turn};
use crate::notation::metric;
use crate::notation::orientation::Reference;
use crate::opened::OpenPuzzle;

/// The cosets that the puzzle's definition asks for, and the canonical values of `subgroup()`.
pub fn cosets_of(puzzle: &OpenPuzzle) -> Result<(Cosets, Vec<String>)> {
    let (model, mut vocabulary) = (&*puzzle.model, puzzle.notation.vocabulary.clone());
    if model.is_restricted() {
        refuse!("`subgroup()`: under Illegal or Block the states are no group, and have no cosets");
    }
    let turns = metric::read_generators(
        "`subgroup()`",
        model,
        &mut vocabulary,
        &puzzle.definition.subgroup,
    )?;
    let renaming = |&turn: &Turn| {
        let (name, moved) =
            (vocabulary.name(turn), model.apply(&model.solved, &vocabulary.action(model, turn)));
        let rotates =
            vocabulary.rotation(model, turn).is_some_and(|rotation| rotation != model.identity());
        if rotates
            && puzzle.notation.cube.is_some()
            && puzzle.notation.orientation.reference == Reference::Axes
        {
            refuse!("`subgroup()`: {name} moves the centres, which the moves in use keep fixed");
        }
        if puzzle.is_outside_group(&moved) {
            refuse!(
                "`subgroup()`: the moves in use cannot make {name}, so it is in no subgroup of their group"
            );
        }
        let Some(names) = model::renaming(model, &model.solved, &moved) else {
            refuse!(
                "`subgroup()`: {name} separates identical pieces, so a state does not determine its coset"
            );
        };
        Ok(names.into())
    };
    let renamings: Vec<Permutation> = turns.iter().map(renaming).collect::<Result<_>>()?;
    let Some(cosets) = Cosets::new(&puzzle.model, renamings) else {
        refuse!("`subgroup()`: the subgroup is too large for a stabiliser chain");
    };
    let names = metric::write_generators(&vocabulary, &turns);
    Ok((cosets, names))
}
