//! A state as a board with pieces, independent of how it is drawn.

/// A row and a column. On a hexagonal board, neighbours in a row are two columns apart.
pub type Place = (usize, usize);

#[derive(Default)]
pub struct Picture {
    pub is_hex: bool,
    /// The fixed part of the board, which all states of a puzzle share.
    pub ground: Vec<(Place, Ground)>,
    pub pieces: Vec<(Place, Piece)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ground {
    Floor,
    Wall,
    Goal,
    Gate,
    Exit,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Piece {
    Player,
    Box,
    Crystal,
    Peg,
    /// One cell of a sliding block, with the block's label.
    Block(char),
    /// A tile, with its label.
    Tile(String),
}

impl Picture {
    /// Rows of floor, with a tile wherever there is a label.
    pub fn of_tiles(rows: impl IntoIterator<Item: IntoIterator<Item = Option<String>>>) -> Self {
        let mut picture = Self::default();
        for (row, labels) in rows.into_iter().enumerate() {
            for (column, label) in labels.into_iter().enumerate() {
                picture.ground.push(((row, column), Ground::Floor));
                picture.pieces.extend(label.map(|label| ((row, column), Piece::Tile(label))));
            }
        }
        picture
    }

    /// A picture from rows of characters. `read` gives the ground and the piece for each character.
    pub fn of_marks<'a>(
        rows: impl IntoIterator<Item = &'a str>,
        read: impl Fn(Place, char) -> Option<(Ground, Option<Piece>)>,
    ) -> Self {
        let mut picture = Self::default();
        for (row, marks) in rows.into_iter().enumerate() {
            for (column, mark) in marks.chars().enumerate() {
                let Some((ground, piece)) = read((row, column), mark) else { continue };
                picture.ground.push(((row, column), ground));
                picture.pieces.extend(piece.map(|piece| ((row, column), piece)));
            }
        }
        picture
    }
}
