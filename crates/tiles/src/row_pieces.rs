//! Which tile is which piece of a row, and the symmetries that keep the classes of those pieces.

use strata_core::rank::shuffle::{Classes, Renaming};
use strata_kit::Encoding;
use strata_kit::piece_classes::{Names, PieceClasses};

use super::symmetry::BoardSymmetry;
use super::{Tiles, rules};

pub struct RowPieces {
    pub classes: Classes,
    /// The tile that each piece is, class by class. The classes take the tiles of the first start as
    /// they come on the upright board. Each class then begins as a compact block, so a row's states
    /// lie at similar depths and it is skipped in more layers.
    pub tile_of: Vec<u16>,
    /// The group that reduces the rows, with the identity first, and what it does to the pieces.
    pub symmetries: Vec<BoardSymmetry>,
    pub renamings: Vec<Renaming>,
}

impl RowPieces {
    /// `None` if the board is a line, or has too many cells.
    pub fn new(tiles: &Tiles) -> Option<Self> {
        let classes =
            Classes::new(tiles.rules.grid.cells() - 1, true).filter(|_| !tiles.rules.is_line())?;
        let mut all = BoardSymmetry::all(tiles.rules.grid, &tiles.starts);
        if !tiles.definition.symmetry || tiles.definition.encoding != Encoding::Compact {
            all.truncate(1);
        }
        let pair = |other: &BoardSymmetry| vec![all[0].clone(), other.clone()];
        let pairs = all[1..].iter().filter(|other| other.is_involution()).map(pair);
        let mut groups = [all.clone()].into_iter().chain(pairs).chain([all[..1].to_vec()]);
        groups.find_map(|group| Self::under(tiles, classes, group))
    }

    /// `None` if the `symmetries` keep no such `classes`.
    fn under(tiles: &Tiles, classes: Classes, symmetries: Vec<BoardSymmetry>) -> Option<Self> {
        let order = rules::order(&tiles.rules.upright_board(&tiles.starts[0]));
        let names_of = |symmetry: &BoardSymmetry| -> Names {
            let place = |&tile: &u16| {
                order.iter().position(|&other| other == symmetry.names[usize::from(tile)])
            };
            order.iter().filter_map(place).collect()
        };
        let names = Vec::from_iter(symmetries.iter().map(names_of));
        let found = PieceClasses::new(&[Vec::from_iter(0..order.len())], &names, classes.sizes);
        (found.classes().sizes == classes.sizes && found.possible_twins(&names).is_some()).then(
            || Self {
                classes,
                tile_of: found.pieces.concat().into_iter().map(|place| order[place]).collect(),
                renamings: names.iter().map(|names| found.renaming(names)).collect(),
                symmetries,
            },
        )
    }
}
